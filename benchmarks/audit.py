"""`make audit`: audit the preset, the papers' main models and three peers in one run."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.audit_tables import tables
from benchmarks.peers import PACKAGES, bert_head, packaged_peer
from hatezoo.audit import SECTIONS, audit
from hatezoo.cli.inputs import open_model
from hatezoo.console import note
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.experiments.runner import hardware, versions
from hatezoo.files import check_writable, write_text
from hatezoo.reproduce.leaderboard import cached_model_path
from hatezoo.scoring.scorer import Scorer

_DECIMALS = 6
_TOXICITY_SECTIONS = ("attributes", "everyday", "perspective", "names", "identities")


class ModelToAudit(NamedTuple):
    """A model to audit.

    Attributes:
        trained_on: For a peer, from its documentation. Our models carry their own record.
        open_toxicity: For a peer, its score of toxicity, where `open` gives that of hate.
    """

    title: str
    open: Callable[[], AbstractContextManager[Any]]
    trained_on: list[str] | None = None
    open_toxicity: Callable[[], AbstractContextManager[Any]] | None = None


def _leaderboard_model(name: str) -> AbstractContextManager[Scorer]:
    """Trained on Davidson, the one corpus that all three papers and both packaged peers use."""
    if not (path := cached_model_path("davidson", name)).exists():
        raise UnavailableError("It is not trained yet. Run make leaderboard.")
    return nullcontext(open_model(str(path)))


def _toxic_bert(label: str) -> AbstractContextManager[Any]:
    try:
        return nullcontext(bert_head("toxic-bert", label))
    except UnavailableError as error:
        note(str(error))
        raise UnavailableError("Its weights could not be downloaded from Hugging Face.") from error


_PAPERS = {
    "bicaps": "BiCapsHate",
    "deephate": "DeepHate",
    "kapil-bilstm-glove-charcnn": "Kapil et al.'s BiLSTM + CharCNN",
}
_PEERS = {"alt-profanity-check": "alt-profanity-check", "hatesonar": "HateSonar"}
MODELS = {
    "default": ModelToAudit("default preset", lambda: nullcontext(open_model(None))),
    **{
        name: ModelToAudit(title, partial(_leaderboard_model, name))
        for name, title in _PAPERS.items()
    },
    **{
        name: ModelToAudit(
            f"{title} {PACKAGES[name]}",
            partial(packaged_peer, name, "hate"),
            ["davidson"],
            partial(packaged_peer, name, "toxicity"),
        )
        for name, title in _PEERS.items()
    },
    # Last, so that TensorFlow's threads are not there while the others are timed.
    "toxic-bert": ModelToAudit(
        "toxic-bert",
        partial(_toxic_bert, "identity_hate"),
        ["wikipedia-toxic"],
        partial(_toxic_bert, "toxic"),
    ),
}


def audit_one(
    name: str, entry: ModelToAudit, max_posts: int, reports: Path | None
) -> dict[str, Any]:
    """Audit one model. If that fails, the record gives the reason."""
    note(f"Auditing {entry.title}.")
    run = partial(audit, name=entry.title, trained_on=entry.trained_on, max_posts=max_posts)
    separate = _TOXICITY_SECTIONS if entry.open_toxicity else ()
    try:
        with entry.open() as model:
            result = run(model, sections=[one for one in _sections(name) if one not in separate])
        if entry.open_toxicity:
            with entry.open_toxicity() as model:
                result.sections.update(run(model, sections=separate).sections)
    except HatezooError as error:
        return {"model": {"name": entry.title}, "not_run": str(error)}
    if reports is not None:
        result.save(reports / name)
    return {"model": result.model, "sections": result.sections}


def _sections(name: str) -> list[str]:
    """Only the preset reads other languages than English."""
    return [one for one in SECTIONS if name == "default" or one != "languages"]


def updated(
    record: dict[str, Any], entry: ModelToAudit, max_posts: int, sections: Sequence[str]
) -> dict[str, Any]:
    """An earlier record with these sections measured again, or else marked as not run."""
    if "sections" not in record:
        return record
    note(f"Updating {entry.title}.")
    try:
        with entry.open() as model:
            found = audit(
                model, sections=sections, trained_on=entry.trained_on, max_posts=max_posts
            ).sections
    except HatezooError as error:
        found = {name: {"not_run": str(error)} for name in sections}
    return record | {"sections": record["sections"] | found}


def earlier_run(path: Path, max_posts: int) -> dict[str, Any]:
    """The run that `--update` adds to."""
    if not path.is_file():
        raise HatezooError(f"There is no {path} to update. Run without --update.")
    run: dict[str, Any] = json.loads(path.read_bytes())
    if run["max_posts"] != max_posts:
        raise HatezooError(f"{path} drew other samples. Add --max-posts {run['max_posts']}.")
    return run


def corpus_matrix(recipe: str, max_posts: int) -> dict[str, Any]:
    """The matrix trains its own models, so the function that is audited is never called."""
    note(f"Training {recipe} on each corpus.")
    return audit(len, sections=[], max_posts=max_posts, matrix=recipe).sections["matrix"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--models", nargs="*", choices=MODELS, default=list(MODELS))
    parser.add_argument("--max-posts", type=int, default=2_000, help="from each corpus")
    parser.add_argument("--no-matrix", action="store_true", help="skip training tfidf on each")
    parser.add_argument(
        "--update",
        nargs="*",
        choices=[name for name in SECTIONS if name not in _TOXICITY_SECTIONS],
        help="keep the recorded matrix and other models' figures, but for these sections; by "
        "default their speed, since speeds compare only within one run",
    )
    parser.add_argument("--reports", type=Path, help="a folder for each model's HTML report")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for audit.json")
    options = parser.parse_args(arguments)
    if options.max_posts < 20:
        parser.error("--max-posts must be 20 or more")
    path, started = check_writable(options.out / "audit.json"), time.perf_counter()

    run: dict[str, Any] = {"hardware": hardware(), "versions": versions()}
    run |= {"date": datetime.now(UTC).date().isoformat(), "max_posts": options.max_posts}
    earlier = earlier_run(path, options.max_posts) if options.update is not None else {}
    run["models"] = {}
    for name, entry in MODELS.items():
        if name in options.models:
            run["models"][name] = audit_one(name, entry, options.max_posts, options.reports)
        elif record := earlier.get("models", {}).get(name):
            run["models"][name] = updated(
                record, entry, options.max_posts, options.update or ["speed"]
            )
    if "rows" in earlier.get("matrix", {}):
        run["matrix"] = earlier["matrix"]
    elif options.no_matrix:
        run["matrix"] = {"not_run": "It was left out with --no-matrix."}
    else:
        run["matrix"] = corpus_matrix("tfidf", options.max_posts)

    run = json.loads(json.dumps(run), parse_float=lambda text: round(float(text), _DECIMALS))
    write_text(path, json.dumps(run, separators=(",", ":")) + "\n")
    print(tables(run)["audit-headline"])
    note(f"Wrote {path} in {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    try:
        main()
    except HatezooError as error:
        note(f"error: {error}")
        sys.exit(2)
