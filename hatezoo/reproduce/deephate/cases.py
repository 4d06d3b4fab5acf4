"""The parts of the report that quote posts, and so are written only where git ignores them."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from hatezoo.console import printable
from hatezoo.deephate.sentiment import SENTIMENTS, label_sentiments
from hatezoo.evaluation import highlighting
from hatezoo.files import write_text
from hatezoo.reproduce.deephate import corpora, models
from hatezoo.reproduce.deephate.results import Results
from hatezoo.reproduce.deephate.saliency import stored_examples
from hatezoo.reproduce.folds import CV
from hatezoo.reproduce.jobs import Row, digest
from hatezoo.reproduce.provenance import corpus_digest
from hatezoo.reproduce.store import Store


def saliency_pages(store: Store, results: Results) -> Iterator[str]:
    """Write Figures 3 to 5 for each corpus whose examples are here, and say where."""
    for title, row in results.each(models.DEEPHATE):
        if arrays := store.arrays(row):
            examples = stored_examples(arrays)
            shown = "".join(highlighting.as_html(one, prefix="True class: ") for one in examples)
            page = highlighting.PAGE_START + shown + highlighting.PAGE_END
            yield f"- {title}: `{_write(store, row, 'saliency', 'html', page)}`"


def disagreement_lists(store: Store, results: Results) -> Iterator[str]:
    """List where DeepHate and CNN-GRU differ, for each corpus whose predictions are here."""
    for title, row in results.each(models.DEEPHATE):
        name, rival = row["corpus"], results.row(row["corpus"], models.CNN_GRU)
        if rival is None:
            continue
        ours, theirs = store.arrays(row), store.arrays(rival)
        corpus = corpora.load([name]).get(name) if ours and theirs else None
        if not (ours and theirs and corpus):
            continue
        details = [store.details(one) or {"settings": {}} for one in (row, rival)]
        if {one["settings"].get("corpus") for one in details} != {corpus_digest(corpus)}:
            continue
        labels = ours[f"{CV}_labels"]
        first, second = (one[f"{CV}_probabilities"].argmax(axis=1) for one in (ours, theirs))
        texts = [corpus.texts[at] for at in ours[f"{CV}_rows"]]
        rule = details[0]["settings"]["sentiment_rule"]
        listing = disagreements(texts, labels, first, second, corpora.classes(name), rule)
        differ = first != second
        yield (
            f"- {title}: they differ on {differ.sum():,} of {len(labels):,} posts. DeepHate is "
            f"right on {(differ & (first == labels)).sum():,} of them, and CNN-GRU on "
            f"{(differ & (second == labels)).sum():,}: "
            f"`{_write(store, row, 'disagreements', 'txt', listing)}`"
        )


def disagreements(
    texts: Sequence[str],
    labels: np.ndarray,
    deephate: np.ndarray,
    cnn_gru: np.ndarray,
    classes: Sequence[str],
    sentiment_rule: str,
) -> str:
    """Each post that the two label differently, with its sentiment, inert in a terminal."""
    verdicts = np.stack([labels, deephate, cnn_gru], axis=1)
    lines = ["The posts are quoted as they are, after VADER's label."]
    for kind in np.unique(verdicts[deephate != cnn_gru], axis=0):
        own = list(compress(texts, (verdicts == kind).all(axis=1)))
        true, first, second = (classes[label] for label in kind)
        lines.append(f"\ntrue: {true}; DeepHate: {first}; CNN-GRU: {second}; posts: {len(own):,}")
        for text, sentiment in zip(own, label_sentiments(own, sentiment_rule), strict=True):
            lines.append(f"  {SENTIMENTS[sentiment]:<8}  {printable(text)}")
    return "\n".join(lines) + "\n"


def _write(store: Store, row: Row, stem: str, extension: str, text: str) -> str:
    path = store.local(f"{stem}-{row['corpus']}-{digest(row['setup'])[:8]}.{extension}")
    write_text(path, text)
    return path.relative_to(store.folder.parent).as_posix()
