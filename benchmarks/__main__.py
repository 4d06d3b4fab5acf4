"""`make benchmark`: measure speed, add each section to benchmarks.json, and print its tables."""

import argparse
import json
import os
from pathlib import Path

from benchmarks.sections import SECTIONS, section
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.experiments.runner import hardware, versions
from hatezoo.files import check_writable, write_text


def record(name: str, seconds: float, passes: int, path: Path) -> None:
    """Measure one section, and store it beside the others that `path` holds."""
    result = section(name).measure(seconds, passes)
    result |= {"hardware": hardware(), "versions": versions(), "seconds": seconds, "passes": passes}
    run = (json.loads(path.read_bytes()) if path.exists() else {}) | {name: result}
    write_text(path, json.dumps({key: run[key] for key in SECTIONS if key in run}, indent=1) + "\n")
    print("\n\n".join(section(name).tables(result).values()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", default=SECTIONS, help=", ".join(SECTIONS))
    parser.add_argument("--seconds", type=float, default=3.0, help="the length of a pass")
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs"))
    options = parser.parse_args()
    if not (options.seconds > 0 and options.passes > 0):
        parser.error("--seconds and --passes must be above 0.")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        if unknown := set(options.sections) - set(SECTIONS):
            raise unknown_choice("section", min(unknown), SECTIONS)
        path = check_writable(options.out / "benchmarks.json")
        for name in options.sections:
            record(name, options.seconds, options.passes, path)
    except HatezooError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
