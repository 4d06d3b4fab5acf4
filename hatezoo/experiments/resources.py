"""The corpora, vectors, lexicons and checkpoints of a run, and the digests that identify them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hatezoo.baselines.transformers.checkpoint import CHECKPOINTS, Checkpoint
from hatezoo.bicaps.recipe import PAPER_VECTORS
from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
from hatezoo.errors import HatezooError, HatezooWarning, StandInWarning, UnavailableError
from hatezoo.experiments.jobs import digest
from hatezoo.preprocessing.language import reads_english
from hatezoo.preprocessing.vectors import VectorSource, choose_vectors
from hatezoo.preprocessing.vectors.files import content_digest
from hatezoo.preprocessing.vectors.stand_ins import MiniLM
from hatezoo.recipe import Config

LEXICONS = {
    "hate_lexicon": (load_hate_lexicon, "Hatebase"),
    "affect_lexicon": (load_affect_lexicon, "ANEW"),
}
_NO_WORD_PIECES = "MiniLM's word pieces could not be downloaded. Run again with a network."


def load_corpora(names: Iterable[str], strict: bool) -> tuple[dict[str, Corpus], dict[str, str]]:
    """The corpora that can be read, and why each other cannot. With `strict`, that is an error."""
    corpora, reasons = {}, {}
    for name in names:
        try:
            corpora[name] = load_corpus(name)
        except (HatezooError, OSError) as error:
            if strict:
                raise
            reasons[name] = _how_to_supply(name)
            if not isinstance(error, UnavailableError):  # It names a path, so it is not recorded.
                warnings.warn(f"{name} is not run: {error}", HatezooWarning, stacklevel=2)
                reasons[name] = f"The {name} corpus could not be read. Supply it as published."
    return corpora, reasons


def _how_to_supply(corpus: str) -> str:
    info = CORPORA[corpus]
    if not info.files:
        return f"The {corpus} corpus is not here. {info.how_to_obtain}"
    files = ", ".join(remote.name for remote in info.files)
    return (
        f"The {corpus} corpus could not be downloaded. Run again with a network and without "
        f"HATEZOO_OFFLINE, or put {files} in HATEZOO_DATA or the cache."
    )


def corpus_digest(corpus: Corpus) -> str:
    """Changes when any post, label or official split does."""
    return digest([corpus.texts, corpus.labels, corpus.splits])


def name_of(name: str, stands_in_for: str | None) -> str:
    """A resource's name for rows and reports, which says if it is a stand-in."""
    return f"{name} (stand-in for {stands_in_for})" if stands_in_for else name


def find_vectors(
    requested: str, default: str, strict: bool, language: str | None = None
) -> VectorSource:
    """With `strict`, even a stand-in that the user named is an error."""
    source = choose_vectors(requested, default=default, strict=strict, language=language)
    if strict and source.stands_in_for:
        raise HatezooError(
            f"{source.name} is a stand-in for {default}. Use the paper's vectors, or drop --strict."
        )
    return source


@dataclass(frozen=True)
class Resources:
    """The vectors and lexicons that a config resolved to. Each dict is keyed by config field."""

    strict: bool
    settings: dict[str, str] = field(default_factory=dict)
    """Config values that select exactly these resources. They may be paths."""
    digests: dict[str, str] = field(default_factory=lambda: dict.fromkeys(LEXICONS, "unused"))
    """Content hashes, which replace those values in a job's key."""
    names: dict[str, str] = field(default_factory=dict)

    @property
    def lexicons(self) -> str:
        return ", ".join(self.names[role] for role in LEXICONS if role in self.names) or "none"

    def identify(self, config: Config) -> tuple[dict[str, Any], str]:
        """`config` with digests in place of its files, and the reason if one is unavailable."""
        asked = config.to_dict()
        identity = asked | {name: self.digests[name] for name in asked.keys() & self.digests}
        try:
            if checkpoint := asked.get("checkpoint"):
                identity["checkpoint"] = content_digest(Checkpoint.open(checkpoint).weights_file)
            elif asked.get("subwords") == "minilm":
                MiniLM.fetch(asked["subword_dim"])
        except UnavailableError:
            if self.strict or checkpoint not in (None, *CHECKPOINTS):
                raise
            if not checkpoint:
                return identity, _NO_WORD_PIECES
            return identity, (
                f"{CHECKPOINTS[checkpoint]} could not be downloaded as safetensors. Run again "
                f"with a network, or with --models {checkpoint} --set checkpoint=FOLDER."
            )
        return identity, ""


def find_resources(config: Config, strict: bool) -> Resources:
    """Find what `config` names, or its stand-ins. With `strict`, a stand-in is an error."""
    found, asked = Resources(strict), config.to_dict()
    for role, (load, original) in LEXICONS.items():
        if role not in asked or not (asked.get("use_features") and reads_english(config)):
            continue
        lexicon, is_auto = load(asked[role]), asked[role] == "auto"
        name = found.names[role] = name_of(lexicon.name, original if lexicon.stand_in else None)
        advice = f"Name your own copy with --set {role}=PATH"
        if lexicon.stand_in and strict:
            problem = f"{lexicon.name} is a stand-in for {original}."
            raise HatezooError(f"{problem} {advice}, or drop --strict.")
        if lexicon.stand_in and lexicon.entries and is_auto:  # An empty one has warned.
            warnings.warn(f"Using {name}. {advice}.", StandInWarning, stacklevel=2)
        found.settings[role] = lexicon.name if is_auto else asked[role]
        found.digests[role] = lexicon.digest
    default = getattr(config, "paper_vectors", PAPER_VECTORS)
    source = find_vectors(asked["vectors"], default, strict, config.language)
    found.settings["vectors"] = source.name if asked["vectors"] == "auto" else asked["vectors"]
    found.digests["vectors"] = source.fingerprint
    found.names["vectors"] = name_of(source.name, source.stands_in_for)
    return found
