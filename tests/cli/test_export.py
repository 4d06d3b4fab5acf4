from pathlib import Path

import pytest


def test_export_lists_what_it_wrote(hatezoo, model_path):
    result = hatezoo("export", "--model", model_path, "--format", "keras", "--out", "exported")
    listed = {Path(line) for line in result.out.splitlines()}

    assert result.status == 0
    assert listed == set(Path("exported").iterdir())
    assert Path("exported/model.keras") in listed


@pytest.mark.parametrize("folder", ["work", "~old work"])
def test_a_folder_of_other_files_is_left_alone(hatezoo, model_path, folder):
    Path(folder).mkdir()
    Path(folder, "notes.txt").touch()
    result = hatezoo("export", "--model", model_path, "--format", "onnx", "--out", folder)

    assert result.status == 2
    assert list(Path(folder).iterdir()) == [Path(folder, "notes.txt")]
