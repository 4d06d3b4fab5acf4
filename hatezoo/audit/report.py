"""The outcome of an audit: as a few lines, a web page and JSON. `report.toml` has the words."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from hatezoo.audit.explanations import DELETED_WORDS, TOP_WORDS
from hatezoo.audit.plots import plot_png
from hatezoo.audit.posts import Results
from hatezoo.console import printable
from hatezoo.files import PathLike, check_output, user_path, write_text
from hatezoo.reports.tables import cell, html_table, html_text
from hatezoo.reports.templates import PAGE_END, fill, load_prose, page_start
from hatezoo.version import __version__

PROSE = load_prose("hatezoo.audit", "report.toml")

_PAGE, _DATA = "audit.html", "audit.json"
_Table = tuple[list[str], list[list[object]], str]  # The header, the rows and the caption.


@dataclass(frozen=True, repr=False)
class Audit:
    """The audit's results for one model. They contain no text from any post.

    Attributes:
        model: Its name, what its score is, when it flags a post, and what it was trained on.
        sections: Each section's results, or `{"not_run": reason}`.
    """

    model: dict[str, Any]
    sections: dict[str, dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON data."""
        return deepcopy({"hatezoo": __version__, "model": self.model, "sections": self.sections})

    def to_html(self) -> str:
        """A self-contained web page, with plots."""
        return f"{page_start(self._title)}{self._repr_html_()}\n{PAGE_END}"

    def save(self, folder: PathLike) -> Path:
        """Write `audit.html` and `audit.json`, and return the page's path.

        Files of those names are replaced only if they are an earlier audit's.
        """
        check_audit_folder(folder)
        page, data = user_path(folder) / _PAGE, user_path(folder) / _DATA
        write_text(data, json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n")
        write_text(page, self.to_html())
        return page

    @property
    def _title(self) -> str:
        return f"Audit of {self.model['name']}"

    def _about(self) -> list[str]:
        sources = self.model["trained_on"]
        named = "unknown" if sources is None else ", ".join(sources) or "none of hatezoo's corpora"
        fields = self.model | {"trained_on": named, "stand_ins": ", ".join(self.model["stand_ins"])}
        return fill(PROSE["model"], **fields).split("\n")

    def __str__(self) -> str:
        width = max(map(len, self.sections))
        lines = [f"{name:<{width}}  {_finding(name, one)}" for name, one in self.sections.items()]
        return "\n".join(map(printable, [self._title, *self._about(), "", *lines]))

    def __repr__(self) -> str:
        return f"<Audit of {self.model['name']!r}: {', '.join(self.sections)}>"

    def _repr_html_(self) -> str:
        findings = (
            f"<dt>{_section(name)['title']}</dt>"
            f"<dd>{'not run' if 'not_run' in one else html_text(_finding(name, one))}</dd>"
            for name, one in self.sections.items()
        )
        return fill(
            PROSE["page"],
            style=PROSE["style"],
            title=html_text(self._title),
            about=_paragraphs(self._about()),
            findings="\n".join(findings),
            sections="\n".join(_section_html(name, one) for name, one in self.sections.items()),
        )


def check_audit_folder(folder: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a folder in which saving would replace anything but an earlier audit."""

    def is_audit(found: Path) -> bool:
        page, data = found / _PAGE, found / _DATA
        return (not page.exists() or b'<div class="audit">' in page.read_bytes()) and (
            not data.exists() or {"hatezoo", "sections"} <= json.loads(data.read_bytes()).keys()
        )

    check_output(folder, "an audit", is_audit, holds=[_PAGE, _DATA], inputs=inputs)


def matrix_table(results: Results) -> _Table:
    """A row for each training corpus, and a column for each test corpus."""
    rows = [
        [name, row["training_posts"], *row["auc"].values()] for name, row in results["rows"].items()
    ]
    stand_ins = f" (stand-ins: {', '.join(results['stand_ins'])})" if results["stand_ins"] else ""
    return ["Trained on", "Posts", *results["rows"]], rows, f"AUC of {results['recipe']}{stand_ins}"


def _section(name: str) -> dict[str, Any]:
    own: dict[str, Any] = PROSE["sections"][name]
    return _section(own["like"]) | own if "like" in own else own


def _one_line(template: str, fields: Results) -> str:
    return fill(template, **fields).replace("\n", "")


def _finding(name: str, results: Results) -> str:
    """One section in one sentence, with any overlap with the training data."""
    if "not_run" in results:
        return f"not run: {results['not_run']}"
    tested = {} if name == "speed" else results.get("tested_on", {})
    notes = [PROSE["overlap"]["note"].get(tested.get("overlap"))]
    if "left_out" in tested:
        notes.append(f"{tested['left_out']:,} training posts left out")
    sentence = _one_line(_section(name)["finding"], results | _derived(name, results))
    return sentence + "".join(f" [{note}]" for note in notes if note)


def _section_html(name: str, results: Results) -> str:
    section, fields = _section(name), dict.fromkeys(["not_run", "description", "tested_on"], "")
    fields |= dict.fromkeys(
        ["overlap", "overlap_style", "finding", "plot", "tables", "missing"], ""
    )
    if "not_run" in results:
        fields["not_run"] = html_text(results["not_run"])
        return fill(PROSE["section"], title=section["title"], **fields)
    shown = results | _derived(name, results)
    fields["description"] = html_text(fill(section["description"], **shown))
    fields["finding"] = html_text(_finding(name, results))
    if tested := results.get("tested_on"):
        joined = {"splits": " + ".join(tested["splits"])}
        joined["hate_labels"] = " or ".join(tested["hate_labels"])
        about = _one_line(PROSE["tested_on"], {"left_out": None} | tested | joined)
        fields["tested_on"] = html_text(about)
        if name != "speed":
            fields["overlap"] = PROSE["overlap"]["meaning"][tested["overlap"]]
            fields["overlap_style"] = "plain" if tested["overlap"] == "none" else "warning"
    fields["plot"] = b64encode(plot_png(name, shown) or b"").decode()
    tables = [matrix_table(results)] if name == "matrix" else _tables(section, shown)
    fields["tables"] = "\n".join(f'<div class="wide">{html_table(*one)}</div>' for one in tables)
    missing = results.get("missing", {})
    fields["missing"] = _paragraphs(f"{part} was not run: {why}" for part, why in missing.items())
    return fill(PROSE["section"], title=section["title"], **fields)


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n".join(f"<p>{html_text(text)}</p>" for text in texts)


def _tables(section: dict[str, Any], shown: Results) -> Iterator[_Table]:
    def line(label: str, row: Any, columns: list[str]) -> list[object]:
        values = [row.get(key) for key in columns] if isinstance(row, dict) else [row]
        return [label, *(("no", "yes")[one] if isinstance(one, bool) else one for one in values)]

    for table in section.get("tables", ()):
        named: list[tuple[str, Any]] = []
        for rows in table["rows"]:
            if isinstance(rows, str):
                named += shown[rows].items()
            else:
                named.append((fill(rows[0], **shown), shown[rows[1]] if rows[1] else shown))
        header = [table["first"], *(PROSE["headings"][key] for key in table["columns"])]
        yield header, [line(*row, table["columns"]) for row in named], table["caption"]


def _derived(name: str, results: Results) -> Results:
    """What a section's finding and tables show besides its stored results."""
    match name:
        case "hatecheck" | "hatemoji":
            sides: Results = {"hateful": {}, "non_hateful": {}}
            for code, row in results["functionalities"].items():
                title = PROSE["functionalities"].get(code, code)
                label = code if title == code else f"{title} ({code})"
                side = "hateful" if row["hateful"] else "non_hateful"
                sides[side][label] = row | {"title": title}
            return sides
        case "communities":
            return {kind: cell(value) for kind, value in results["power_mean"].items()}
        case "disguises":
            worst, row = max(results["kinds"].items(), key=lambda item: item[1]["recall_lost"])
            is_robust = row["recall_lost"] <= 0
            recall = None if is_robust else row["recall"]
            return {"is_robust": is_robust, "worst": worst, "worst_recall": recall}
        case "calibration":
            bins = results["bins"]
            return {"by_score": {f"{one['from']:.1f} to {one['to']:.1f}": one for one in bins}}
        case "thresholds":
            rates = {rate: cell(value) for rate, value in results["as_deployed"].items()}
            steps = {f"{one['threshold']:.3g}": one for one in results["steps"]}
            return {**rates, "by_threshold": steps}
        case "corpora":
            kinds, rows = PROSE["overlap"]["corpora"], results["corpora"].values()
            aucs = {
                kind: [row["auc"] for row in rows if kinds[row["overlap"]] == kind]
                for kind in kinds.values()
            }
            means = [f"{_mean(some)} on {len(some)} {kind}" for kind, some in aucs.items() if some]
            named = {f"{row['corpus']} ({', '.join(row['hate_labels'])})": row for row in rows}
            return {"means": "; ".join(means), "by_corpus": named}
        case "attributes":
            each = {corpus: one["attributes"] for corpus, one in results["corpora"].items()}
            toxicity = [f"{cell(one['toxicity']['auc'])} on {at}" for at, one in each.items()]
            named = {f"{at}, {kind}": row for at, one in each.items() for kind, row in one.items()}
            return {"aucs": ", ".join(toxicity), "by_attribute": named}
        case "perspective":
            auc_of = {kind: row["auc"] for kind, row in results["attributes"].items()}
            known = [kind for kind, auc in auc_of.items() if auc is not None]
            worst = min(known, key=auc_of.__getitem__, default="toxicity")
            lowest = cell(auc_of[worst])
            return {"toxicity": cell(auc_of["toxicity"]), "worst": worst, "worst_auc": lowest}
        case "identities":
            worst, row = max(results["groups"].items(), key=lambda item: item[1]["false_alarms"])
            return {"worst": worst, "worst_rate": row["false_alarms"] or None}
        case "languages":
            named = {f"{row['language']}: {at}": row for at, row in results["corpora"].items()}
            parts = ("corpora", "hatecheck")
            means = [_mean(row["auc"] for row in results[part].values()) for part in parts]
            return {"by_corpus": named, "on_posts": means[0], "on_hatecheck": means[1]}
        case "matrix":
            grid = {trained: row["auc"] for trained, row in results["rows"].items()}
            across = (auc for own, row in grid.items() for at, auc in row.items() if at != own)
            return {"within": _mean(row[own] for own, row in grid.items()), "across": _mean(across)}
    return {"top_words": TOP_WORDS, "deleted_words": DELETED_WORDS}


def _mean(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    return cell(fmean(known) if known else None)
