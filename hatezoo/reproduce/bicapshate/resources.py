"""The vectors, lexicons and checkpoints of a run, and the digests that identify them."""

import warnings
from dataclasses import dataclass

from hatezoo.baselines.bert.checkpoint import CHECKPOINTS, Checkpoint
from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.bicaps.featurizer import PAPER_VECTORS
from hatezoo.bicaps.tuned.config import TunedConfig
from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
from hatezoo.errors import HatezooError, StandInWarning, UnavailableError
from hatezoo.preprocessing.vectors.stand_ins import MiniLM
from hatezoo.preprocessing.vectors.vector_file import content_digest
from hatezoo.recipe import Config
from hatezoo.reproduce.provenance import labelled, settle_vectors

LEXICONS = {
    "hate_lexicon": (load_hate_lexicon, "Hatebase"),
    "affect_lexicon": (load_affect_lexicon, "ANEW"),
}


@dataclass(frozen=True)
class Resources:
    """The vectors and lexicons of a whole run, chosen once."""

    settings: dict[str, str]
    """Config values that select them. They may be paths."""
    digests: dict[str, str]
    """What takes those values' place in a job's key."""
    vectors: str
    lexicons: str


def settle_resources(config: BiCapsConfig, strict: bool) -> Resources:
    """Find what `config` names, or its stand-ins. With `strict`, a stand-in is an error."""
    settings, digests, names = {}, {}, []
    for role, (load, original) in LEXICONS.items() if config.use_features else ():
        requested = getattr(config, role)
        lexicon = load(requested)
        if lexicon.stand_in and strict:
            raise HatezooError(
                f"{lexicon.name} is a stand-in for {original}. "
                f"Name your own copy with --set {role}=PATH, or drop --strict."
            )
        names.append(labelled(lexicon.name, original if lexicon.stand_in else None))
        if lexicon.stand_in and lexicon.entries and requested == "auto":  # An empty one has warned.
            message = f"Using {names[-1]}. Name your own copy with --set {role}=PATH."
            warnings.warn(message, StandInWarning, stacklevel=2)
        settings[role] = lexicon.name if requested == "auto" else requested
        digests[role] = lexicon.digest
    source, settings["vectors"] = settle_vectors(
        config.vectors, default=PAPER_VECTORS, strict=strict
    )
    digests = {**dict.fromkeys(LEXICONS, "unused"), **digests, "vectors": source.fingerprint}
    vectors = labelled(source.name, source.stands_in_for)
    return Resources(settings, digests, vectors, ", ".join(names) or "none")


def checkpoint_digest(checkpoint: str, strict: bool) -> str | None:
    """None for one of the paper's checkpoints that cannot be had, unless `strict`."""
    try:
        return content_digest(Checkpoint.open(checkpoint).weights_file)
    except UnavailableError:
        if strict or checkpoint not in CHECKPOINTS:
            raise
        return None


def missing_subwords(config: Config, strict: bool) -> str | None:
    """Why a tuned BiCapsHate cannot be trained here, if it cannot. With `strict`, an error."""
    if isinstance(config, TunedConfig) and config.subwords == "minilm":
        try:
            MiniLM.fetch(config.subword_dim)
        except UnavailableError:
            if strict:
                raise
            return "MiniLM's word pieces could not be downloaded. Run again with a network."
    return None
