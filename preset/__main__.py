"""Rebuild the preset, which `make preset` does: `python -m preset --help`."""

import argparse
from pathlib import Path

from hatezoo.data.cache import cache_dir
from hatezoo.errors import HatezooError
from hatezoo.registry import PRESETS
from hatezoo.storage.saved import load_scorer
from preset.labels import LABEL_MAPS
from preset.plan import Plan
from preset.validation import validation_report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m preset", description="Build it anew.")
    parser.add_argument("--out", type=Path, help="where to write; by default, into the package")
    parser.add_argument("--without", choices=LABEL_MAPS, help="a corpus to leave out, as a check")
    options = parser.parse_args()
    if options.without and not options.out:
        parser.error("--without makes another model than the preset. Name its file with --out.")
    plan = Plan(corpora=tuple(name for name in Plan().corpora if name != options.without))
    path = options.out or PRESETS["default"]

    from preset.build import build

    try:
        build(plan, path, cache_dir() / "preset")
        print(*validation_report(load_scorer(path), plan.corpora, plan.seed), sep="\n")
    except HatezooError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
