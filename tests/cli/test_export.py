from pathlib import Path


def test_export_lists_what_it_wrote(hatezoo, model_path):
    result = hatezoo("export", "--model", model_path, "--format", "keras", "--out", "exported")
    listed = {Path(line) for line in result.out.splitlines()}

    assert result.status == 0
    assert listed == set(Path("exported").iterdir())
    assert Path("exported/model.keras") in listed


def test_a_folder_of_other_files_is_left_alone(hatezoo, model_path):
    Path("work").mkdir()
    Path("work/notes.txt").touch()
    result = hatezoo("export", "--model", model_path, "--format", "onnx", "--out", "work")

    assert result.status == 2
    assert list(Path("work").iterdir()) == [Path("work/notes.txt")]
