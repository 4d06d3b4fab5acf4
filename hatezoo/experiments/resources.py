"""What a result depends on (corpora, vectors, lexicons, checkpoints, code), and their digests."""

import hashlib
import io
import os
import pickle
import secrets
import sys
import sysconfig
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from hatezoo.baselines.transformers.checkpoint import CHECKPOINTS, Checkpoint
from hatezoo.bicaps.recipe import PAPER_VECTORS
from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
from hatezoo.errors import HatezooError, HatezooWarning, StandInWarning, UnavailableError
from hatezoo.experiments.jobs import digest
from hatezoo.preprocessing.vectors import VectorSource, choose_vectors
from hatezoo.preprocessing.vectors.stand_ins import MiniLM
from hatezoo.preprocessing.vectors.vector_file import content_digest
from hatezoo.recipe import Config

LEXICONS = {
    "hate_lexicon": (load_hate_lexicon, "Hatebase"),
    "affect_lexicon": (load_affect_lexicon, "ANEW"),
}
_INSTALLED = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + os.sep)
_NOT_BEHAVIOUR = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")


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


def find_vectors(requested: str, default: str, strict: bool) -> VectorSource:
    """With `strict`, even a stand-in that the user named is an error."""
    source = choose_vectors(requested, default=default, strict=strict)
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

    def identify(self, config: Config) -> tuple[dict[str, Any], str | None]:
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
                return (
                    identity,
                    "MiniLM's word pieces could not be downloaded. Run again with a network.",
                )
            return identity, (
                f"{CHECKPOINTS[checkpoint]} could not be downloaded as safetensors. Run again "
                f"with a network, or with --models {checkpoint} --set checkpoint=FOLDER."
            )
        return identity, None


def find_resources(config: Config, strict: bool) -> Resources:
    """Find what `config` names, or its stand-ins. With `strict`, a stand-in is an error."""
    found, asked = Resources(strict), config.to_dict()
    for role, (load, original) in LEXICONS.items():
        if role not in asked or not asked.get("use_features"):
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
    source = find_vectors(asked["vectors"], getattr(config, "paper_vectors", PAPER_VECTORS), strict)
    found.settings["vectors"] = source.name if asked["vectors"] == "auto" else asked["vectors"]
    found.digests["vectors"] = source.fingerprint
    found.names["vectors"] = name_of(source.name, source.stands_in_for)
    return found


def fingerprint(value: Any) -> str:
    """A digest of a value's state, of the user's code behind it, and of the files that it names.

    An installed library counts by its version. An unpicklable value gets a random digest.
    """
    written = io.BytesIO()
    try:
        _CodePickler(written).dump(value)
    except Exception:  # Any object may refuse in its own way.
        return secrets.token_hex(8)
    return hashlib.sha256(written.getvalue()).hexdigest()[:16]


class _CodePickler(pickle.Pickler):
    """Pickle writes only the name of a class or function, which stays when its code is edited."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # Without a memo, equal values give equal bytes.
        self._described: set[object] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str | Path) and os.path.isfile(value):  # noqa: PTH113 (never raises)
            return [content_digest(Path(value))]
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, type | FunctionType | ModuleType):
            return self._describe(value)
        return None

    def _describe(self, code: type | FunctionType | ModuleType) -> list[Any]:
        module = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
        name = f"{module} {getattr(code, '__qualname__', '')}"
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        is_library = file.startswith(_INSTALLED) or "-packages" in file
        if is_library or module in sys.builtin_module_names or code in self._described:
            return [name, str(getattr(sys.modules.get(module.split(".")[0]), "__version__", ""))]
        self._described.add(code)
        if isinstance(code, ModuleType):
            return [file]
        if isinstance(code, type):
            members = {k: v for k, v in vars(code).items() if k not in _NOT_BEHAVIOUR}
            return [name, code.__bases__, members]
        used = {one: code.__globals__.get(one) for one in _names(code.__code__)}
        cells = [cell.cell_contents for cell in code.__closure__ or ()]
        return [code.__code__, code.__defaults__, code.__kwdefaults__, used, cells]


def _names(code: CodeType) -> list[str]:
    """The global names that a function, or one inside it, may read."""
    inner = (name for one in code.co_consts if isinstance(one, CodeType) for name in _names(one))
    return [*code.co_names, *inner]
