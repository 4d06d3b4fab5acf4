"""Rebuild the preset, which `make preset` does: `python -m hatezoo.presets --help`."""

import argparse
from pathlib import Path

from sklearn.metrics import roc_auc_score

from hatezoo.data.cache import cache_dir
from hatezoo.errors import HatezooError
from hatezoo.presets.examples import CORPORA, HATE, load_examples
from hatezoo.presets.plan import Plan
from hatezoo.zoo.registry import PRESETS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hatezoo.presets", description="Build it anew.")
    parser.add_argument("--out", type=Path, help="where to write; by default, into the package")
    parser.add_argument("--without", choices=CORPORA, help="a corpus to leave out, as a check")
    options = parser.parse_args()
    if options.without and not options.out:
        parser.error("--without makes another model than the preset. Name its file with --out.")
    plan = Plan(corpora=tuple(name for name in CORPORA if name != options.without))

    from hatezoo.presets.build import build

    try:
        scorer = build(plan, options.out or PRESETS["default"], cache_dir() / "preset")
        _, validation = load_examples(CORPORA, plan.seed)
    except HatezooError as error:
        parser.exit(2, f"error: {error}\n")
    for name in CORPORA:
        own = [one for one in validation if one.source == name]
        scores = scorer.probabilities([one.text for one in own])[:, 0]
        auc = roc_auc_score([one.allowed == HATE for one in own], scores)
        print(f"{name}: AUC for hate {auc:.3f} on {len(own):,} validation posts")


if __name__ == "__main__":
    main()
