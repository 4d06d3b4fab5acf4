"""The readers of the corpora that are not plain tables. The catalogue names each as a `reader`."""

import hashlib
import io
import json
import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.data.cache import RemoteFile
from hatezoo.data.catalogue import CORPORA
from hatezoo.data.corpora.table import Post, mean_votes, read_columns, read_tables
from hatezoo.errors import HatezooError, warn
from hatezoo.files import os_errors, read_text

_UTF8_AS_LATIN1 = re.compile(r"[\xc2-\xf4][\x80-\xbf]+")
# In the order of the files of `civil-comments`.
_CIVIL_ATTRIBUTES = (
    "toxicity",
    "identity_attack",
    "insult",
    "profanity",
    "threat",
    "sexually_explicit",
)
_SPAN_TYPES = {
    "Identity based Attack": "identity_attack",
    "Insult": "insult",
    "Profane/Obscene": "profanity",
    "Threat": "threat",
}
# The pickle uses NumPy 1's names. `_reconstruct` is private in NumPy 2, so it comes from an array.
_ALLOWED = {
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
}


def founta(path: Path) -> Iterator[Post]:
    """With or without a header. Malformed lines are skipped, with a warning that counts them."""
    classes = CORPORA["founta"].classes
    posts: list[Post] = []
    skipped: list[int] = []
    pending: dict[int, str] = {}  # The first lines of a tweet that has several.
    # Not read as CSV: a tweet that opens a quotation mark would swallow the rows after it.
    for number, line in enumerate(read_text(path).rstrip().split("\n"), start=1):
        text, *fields = line.removesuffix("\r").rsplit("\t", 2)
        if not fields:
            if pending or text:
                pending[number] = text
            continue
        is_post = len(fields) == 2 and fields[0] in classes
        is_header = not posts and len(fields) == 2 and "label" in fields[0].lower()
        # Unlabelled lines at the top of the file are more often junk than part of the first tweet.
        if not (is_post and posts):
            skipped += pending
            pending = {}
        if is_post:
            posts.append(Post("\n".join([*pending.values(), text]), fields[0]))
        elif not is_header:
            skipped.append(number)
        pending = {}
    skipped += pending
    if skipped and not posts:
        raise HatezooError(
            f"{path}, line {skipped[0]}: expected a tweet's text, its label "
            f"({', '.join(classes)}) and its votes, separated by tabs. "
            "Use the authors' file with texts."
        )
    if skipped:
        warn(f"{path}: malformed lines skipped: {len(skipped):,}, from line {skipped[0]}.")
    yield from posts


def fox_news(path: Path) -> Iterator[Post]:
    """JSON Lines, despite the file's name."""
    for line in filter(str.strip, read_text(path).split("\n")):
        comment = json.loads(line)
        yield Post(comment["text"], {"1": "hate", "0": "normal"}[str(comment["label"])])


def hatexplain(posts: Path, divisions: Path) -> Iterator[Post]:
    """The posts that have a majority label."""
    split_of = {
        key: name for name, keys in json.loads(read_text(divisions)).items() for key in keys
    }
    # By id, so that the authors' file and a rebuilt copy give the same rows in the same order.
    for key, post in sorted(json.loads(read_text(posts)).items()):
        [(label, votes)] = Counter(vote["label"] for vote in post["annotators"]).most_common(1)
        if 2 * votes > len(post["annotators"]):
            label = "hate" if label == "hatespeech" else label
            yield Post(" ".join(post["post_tokens"]), label, split_of[key], {}, _agreed(post))


def _agreed(post: dict[str, Any]) -> dict[str, str]:
    """The targets that most annotators name, and a 1 for each word that half of them mark."""
    annotators, words = post["annotators"], len(post["post_tokens"])
    named = Counter(target for one in annotators for target in set(one.get("target", ())))
    targets = sorted(target for target, count in named.items() if 2 * count > len(annotators))
    # A few masks have the wrong length for their post's tokens.
    masks = [mask for mask in post.get("rationales", ()) if len(mask) == words]
    marks = ("01"[2 * sum(votes) >= len(masks)] for votes in zip(*masks, strict=True))
    return {"target": ", ".join(targets), "rationale": "".join(marks)}


def wz_ls(path: Path) -> Iterator[Post]:
    """A pickle of the five folds."""
    info = CORPORA["wz-ls"]
    for fold, posts in sorted(_read_pinned_pickle(path, info.files[0]).items()):
        for post in posts:
            # A character at a time, because a text may mix correct characters with garbled ones.
            text = _UTF8_AS_LATIN1.sub(_repair_mojibake, post["sent"])
            yield Post(text, info.classes[post["label"]], f"fold-{int(fold) + 1}")


def _repair_mojibake(garbled: re.Match[str]) -> str:
    try:
        return garbled[0].encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return garbled[0]


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of an array")
        return _ALLOWED[module, name]


def _read_pinned_pickle(path: Path, published: RemoteFile) -> Any:
    """The plain data and arrays in `path`, which must have the SHA-256 of `published`."""
    with os_errors("read", path):
        # Read once, so that the file cannot change between the check and its use.
        content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != published.sha256:
        raise HatezooError(
            f"{path} is not the published {published.name}, and no other pickle is opened. "
            f"Download it from {published.url}."
        )
    try:
        return _ArraysOnly(io.BytesIO(content)).load()
    except pickle.UnpicklingError as error:
        raise HatezooError(f"{path} cannot be opened ({error}). Update hatezoo.") from error


def dynahate_extra(*paths: Path) -> Iterator[Post]:
    """The posts that are not in the first three files, which are those of `dynahate`."""
    seen = set()
    for post in read_tables(paths, CORPORA["dynahate-extra"].layouts):
        key = " ".join(post.text.casefold().split())
        if not post.split and key not in seen:
            yield post
        seen.add(key)


def civil_comments(*paths: Path) -> Iterator[Post]:
    """One file for each attribute, joined by text."""
    attributes_of: dict[str, dict[str, float]] = defaultdict(dict)
    for attribute, path in zip(_CIVIL_ATTRIBUTES, paths, strict=True):
        for instance in json.loads(read_text(path))["Instances"]:
            [answer] = instance["output"]
            text = instance["input"].removeprefix("Comment: ")
            attributes_of[text][attribute] = float(not answer.startswith("Non"))
    for text, attributes in attributes_of.items():
        yield Post(
            text, "toxic" if any(attributes.values()) else "unmarked", annotations=attributes
        )


def toxic_spans(comments: Path, annotations: Path, spans: Path) -> Iterator[Post]:
    """For each comment, the share of its annotators who marked a span of each type."""
    types_of = defaultdict(set)
    for annotation, kind in read_columns(spans, "annotation", "type"):
        types_of[annotation].add(kind)
    votes_of = defaultdict(list)
    columns = ("annotation", "comment_id", "all toxic", "not toxic")
    for annotation, key, whole, harmless in read_columns(annotations, *columns):
        types = types_of[annotation]
        # Both flags together mean "no span to mark", which is not a vote for toxicity.
        is_toxic = bool(types) or (whole, harmless) == ("True", "False")
        vote = {attribute: kind in types for kind, attribute in _SPAN_TYPES.items()}
        votes_of[key].append({"toxicity": is_toxic, **vote})
    for key, text in read_columns(comments, "comment_id", "comment_text"):
        attributes = mean_votes(votes_of[key])
        yield Post(
            text, "toxic" if attributes.get("toxicity", 0) >= 0.5 else "unmarked", "", attributes
        )
