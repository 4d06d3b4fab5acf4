"""`make docs`: fill in the manual's tables from results/, and its examples' output by running them.

A table named NAME goes between the lines `<!-- generated: NAME -->` and `<!-- end -->`. The name
`output` stands for what the example just above prints.
"""

import argparse
import json
import re
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from benchmarks import audit_tables, learning_curves
from benchmarks.tables import tables as benchmark_tables
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.files import write_text
from hatezoo.registry import PRESETS
from scripts import readme_tables
from scripts.examples import find_examples, run_example

_OPENING = re.compile(r"<!-- generated: (\S+) -->")
_END = "<!-- end -->"
_OUTPUT = re.compile(r"(?<=<!-- generated: output -->).*?(?=<!-- end -->)", re.DOTALL)
_DECIMAL = re.compile(r"[-+]?\d+(?:\.\d+|e-\d+)")
_NOT_RECORDED = "Not recorded."
_SINGLE_TABLES = ("serving", "perspective", "hard-comments", "picking", "serious-abuse")
"""Each is results/NAME.json, which the `table` of the benchmark of that name renders."""
_CURVES = {
    "learning-curves": learning_curves.table,
    "adapted-languages": learning_curves.languages_table,
}
_COMPARISONS = ("edos", "languages")
"""Each is a folder of results/ that `compare` wrote."""


def pages(root: Path) -> list[Path]:
    patterns = ("README.md", "docs/*.md", "results/audit.md")
    return [path for pattern in patterns for path in sorted(root.glob(pattern))]


def recorded_tables(results: Path) -> dict[str, str]:
    """Every table by its name. One whose run is missing says so."""
    runs = {path.stem: json.loads(path.read_bytes()) for path in results.glob("*.json")}
    optional = (*_SINGLE_TABLES, "readme-preset", "readme-speed", *_CURVES, *_COMPARISONS)
    tables = dict.fromkeys(optional, _NOT_RECORDED) | audit_tables.tables(runs.get("audit"))
    tables["readme-papers"] = readme_tables.papers_table(results)
    tables["preset-facts"] = readme_tables.preset_facts(Path(PRESETS["default"]))
    if "audit" in runs:
        tables["readme-preset"] = readme_tables.preset_table(runs["audit"])
    if "benchmarks" in runs:
        tables |= benchmark_tables(runs["benchmarks"])
    if "preset" in runs.get("benchmarks", {}):
        tables["readme-speed"] = readme_tables.preset_speed(runs["benchmarks"]["preset"])
    for name in runs.keys() & _SINGLE_TABLES:
        tables[name] = import_module(f"benchmarks.{name.replace('-', '_')}").table(runs[name])
    for name, render in _CURVES.items():
        if (runs_file := results / name / "runs.csv").exists():
            tables[name] = render(pd.read_csv(runs_file))
            tables[name] += _report_link(runs_file, "each corpus's other scores")
    for name in _COMPARISONS:
        if (scores := results / name / "scores.md").exists():
            tables[name] = scores.read_text(encoding="utf-8").strip()
            tables[name] += _report_link(scores, "the costs")
    return tables


def _report_link(table: Path, content: str) -> str:
    report = f"../results/{table.parent.name}/report.md"
    return f" [The report]({report}) adds {content} and the significance tests."


def regenerated(page: str, tables: Mapping[str, str]) -> str:
    """`page` with its tables brought up to date. Markers in code fences are only examples."""
    kept, open_table, in_fence = [], None, False
    for line in page.split("\n"):
        opening = None if in_fence else _OPENING.fullmatch(line.strip())
        if open_table is None:
            kept.append(line)
            in_fence ^= line.lstrip().startswith("```")
            open_table = opening[1] if opening else None
        elif opening:
            break
        elif line.strip() == _END:
            if open_table != "output" and open_table not in tables:
                raise unknown_choice("table", open_table, tables)
            text = _output("\n".join(kept)) if open_table == "output" else tables[open_table]
            kept += ["", text, "", line] if text else [line]
            open_table = None
    if open_table:
        raise HatezooError(f"The table {open_table} has no end. Put {_END} after it.")
    return "\n".join(kept)


def _output(above: str) -> str:
    """What the last example in `above` prints, or nothing if it is not to be run."""
    if not (examples := find_examples(above)):
        raise HatezooError("An output has no example. Put a python or sh block above it.")
    if examples[-1].not_run:
        return ""
    return f"```text\n{run_example(examples[-1], {}).rstrip()}\n```"


def is_current(page: str, fresh: str) -> bool:
    """Whether they agree, but for the last digits of outputs, which vary with the processor."""
    if _OUTPUT.sub("", page) != _OUTPUT.sub("", fresh):
        return False
    old, new = ("".join(_OUTPUT.findall(text)) for text in (page, fresh))
    words = [re.findall(r"\w+", _DECIMAL.sub("0", text)) for text in (old, new)]
    figures = zip(_DECIMAL.findall(old), _DECIMAL.findall(new), strict=False)
    return words[0] == words[1] and all(abs(float(a) - float(b)) < 0.011 for a, b in figures)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="only these, such as docs/kapil.md")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if stale")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[1])
    options = parser.parse_args(arguments)
    known = pages(options.root)
    chosen = [options.root / name for name in options.pages] or known
    if unknown := [path for path in chosen if path not in known]:
        parser.error(f"{unknown[0]} is not a page of the manual")
    tables, status = recorded_tables(options.root / "results"), 0
    for path in chosen:
        name, page = path.relative_to(options.root), path.read_text(encoding="utf-8")
        try:
            fresh = regenerated(page, tables)
        except HatezooError as error:
            print(f"error: {name}: {error}", file=sys.stderr)
            return 2
        if options.check and not is_current(page, fresh):
            print(f"{name} is stale. Run make docs.", file=sys.stderr)
            status = 1
        elif not options.check and fresh != page:
            write_text(path, fresh)
            print(f"Updated {name}.")
    return status


if __name__ == "__main__":
    sys.exit(main())
