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
from hatezoo.audit import audit
from hatezoo.cli.inputs import open_model
from hatezoo.console import note
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.files import check_writable, write_text
from hatezoo.reproduce.leaderboard.experiment import kept_model
from hatezoo.reproduce.provenance import hardware, versions
from hatezoo.zoo.scorer import Scorer

_DECIMALS = 6


class Entrant(NamedTuple):
    """`trained_on` is for a peer, from its documentation. Our models carry their own record."""

    title: str
    open: Callable[[], AbstractContextManager[Any]]
    trained_on: list[str] | None = None


def _leaderboard_model(name: str) -> AbstractContextManager[Scorer]:
    """Trained on Davidson, the one corpus that all three papers and both packaged peers use."""
    if not (path := kept_model("davidson", name)).exists():
        raise UnavailableError("It is not trained yet. Run make leaderboard.")
    return nullcontext(open_model(str(path)))


def _toxic_bert() -> AbstractContextManager[Any]:
    try:
        return nullcontext(bert_head("toxic-bert", "identity_hate"))
    except UnavailableError as error:
        note(str(error))
        raise UnavailableError("Its weights could not be had from Hugging Face.") from error


_PAPERS = {
    "bicaps": "BiCapsHate",
    "deephate": "DeepHate",
    "kapil-bilstm-glove-charcnn": "Kapil et al.'s BiLSTM + CharCNN",
}
_PEERS = {"alt-profanity-check": "alt-profanity-check", "hatesonar": "HateSonar"}
ENTRANTS = {
    "default": Entrant("default preset", lambda: nullcontext(open_model(None))),
    **{name: Entrant(title, partial(_leaderboard_model, name)) for name, title in _PAPERS.items()},
    **{
        name: Entrant(f"{title} {PACKAGES[name]}", partial(packaged_peer, name), ["davidson"])
        for name, title in _PEERS.items()
    },
    # Last, so that TensorFlow's threads are not there while the others are timed.
    "toxic-bert": Entrant("toxic-bert, identity_hate", _toxic_bert, []),
}


def audited(name: str, entrant: Entrant, max_posts: int, reports: Path | None) -> dict[str, Any]:
    """One model's record, or why there is none."""
    note(f"Auditing {entrant.title}.")
    try:
        with entrant.open() as model:
            result = audit(
                model, name=entrant.title, trained_on=entrant.trained_on, max_posts=max_posts
            )
    except HatezooError as error:
        return {"model": {"name": entrant.title}, "not_run": str(error)}
    if reports is not None:
        result.save(reports / name)
    return {"model": result.model, "sections": result.sections}


def corpus_matrix(recipe: str, max_posts: int) -> dict[str, Any]:
    """The matrix trains its own models, so the function that is audited is never called."""
    note(f"Training {recipe} on each corpus.")
    return audit(len, sections=[], max_posts=max_posts, matrix=recipe).sections["matrix"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=ENTRANTS, default=list(ENTRANTS))
    parser.add_argument("--max-posts", type=int, default=2_000, help="from each corpus")
    parser.add_argument("--no-matrix", action="store_true", help="skip training tfidf on each")
    parser.add_argument("--reports", type=Path, help="a folder for each model's HTML report")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for audit.json")
    options = parser.parse_args(arguments)
    if options.max_posts < 20:
        parser.error("--max-posts must be 20 or more")
    path, started = check_writable(options.out / "audit.json"), time.perf_counter()

    run: dict[str, Any] = {"hardware": hardware(), "versions": versions()}
    run |= {"date": datetime.now(UTC).date().isoformat(), "max_posts": options.max_posts}
    run["models"] = {
        name: audited(name, entrant, options.max_posts, options.reports)
        for name, entrant in ENTRANTS.items()
        if name in options.models
    }
    skipped = {"not_run": "It was left out with --no-matrix."}
    run["matrix"] = skipped if options.no_matrix else corpus_matrix("tfidf", options.max_posts)
    run["seconds"] = round(time.perf_counter() - started)

    run = json.loads(json.dumps(run), parse_float=lambda text: round(float(text), _DECIMALS))
    write_text(path, json.dumps(run, separators=(",", ":")) + "\n")
    print(tables(run)["audit-headline"])
    note(f"Wrote {path} in {run['seconds']} s.")


if __name__ == "__main__":
    try:
        main()
    except HatezooError as error:
        note(f"error: {error}")
        sys.exit(2)
