"""Run the notebooks with no network, corpora or cache, and fail if any cell does."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from hatezoo.files import write_text

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def run(path: Path, *, save: bool) -> None:
    """Execute one notebook in an empty folder."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("HATEZOO_DATA", None)
        os.environ.update(
            HATEZOO_OFFLINE="1", HF_HUB_OFFLINE="1", HATEZOO_CACHE=folder, HF_HOME=folder
        )
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, timeout=600, record_timing=False, resources=resources).execute()
    if save:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                # Warnings and logs name the paths of whoever ran the notebook.
                cell.outputs = [out for out in cell.outputs if out.get("name") != "stderr"]
        write_text(path, nbformat.writes(notebook) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: all of notebooks/")
    parser.add_argument("--save", action="store_true", help="keep the outputs in the notebooks")
    arguments = parser.parse_args()
    # `!hatezoo` in a cell must find this environment's command.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    paths = arguments.paths or sorted(NOTEBOOKS.glob("*.ipynb"))
    if not paths:
        parser.error(f"there are no notebooks in {NOTEBOOKS}")
    for path in paths:
        print(f"Running {path.name}", flush=True)
        run(path, save=arguments.save)


if __name__ == "__main__":
    main()
