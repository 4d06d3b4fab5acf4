"""Reading a request: which of the thirteen models, and which vectors for each."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from hatezoo.errors import unknown_choice
from hatezoo.kapil.config import VECTOR_SETS, KapilConfig
from hatezoo.kapil.recipe import MODELS, RECIPES
from hatezoo.preprocessing.vectors import VectorSource, choose_vectors
from hatezoo.preprocessing.vectors.catalogue import PUBLISHED
from hatezoo.reproduce.provenance import labelled, settle_vectors

_NETWORKS = {"cnn": ["CNN"], "lstm": ["LSTM"], "bilstm": ["BiLSTM"], "none": []}


@dataclass(frozen=True)
class Run:
    """Rows of Table 3 that share a network and a source of vectors, and so are one experiment."""

    numbers: list[int]
    config: KapilConfig
    source: VectorSource | None
    vectors: str
    """The source as a row names it."""


def network_name(config: KapilConfig) -> str:
    """A model without its vectors, such as `BiLSTM + CharCNN`."""
    return " + ".join(_NETWORKS[config.word_network] + ["CharCNN"] * config.use_characters)


def chosen_models(names: Iterable[str]) -> set[int]:
    """Row numbers, from numbers or from registry names with or without `kapil-`."""
    numbers = {str(number): number for number in MODELS}
    numbers |= {one.name.removeprefix("kapil-"): at for at, one in enumerate(RECIPES, start=1)}
    chosen = set()
    for name in names:
        key = name.lower().removeprefix("kapil-")
        if key in numbers:
            chosen.add(numbers[key])
        elif key != "floor":
            raise unknown_choice("model", name, [*(one.name for one in RECIPES), "floor"])
    return chosen


def requested_vectors(option: str) -> dict[str, str]:
    """A source for each of the paper's sets, from `SOURCE` or from `glove=SOURCE,fasttext=...`."""
    if not re.match(r"\w+=", option):
        return dict.fromkeys(VECTOR_SETS, option)
    requested = dict.fromkeys(VECTOR_SETS, "auto")
    for part in re.split(r",\s*(?=\w+=)", option):
        name, source = part.split("=", 1)
        if name.lower() not in VECTOR_SETS:
            raise unknown_choice("set of vectors", name, VECTOR_SETS)
        requested[name.lower()] = source
    return requested


def distinct_runs(numbers: Collection[int], requested: dict[str, str], strict: bool) -> list[Run]:
    """The experiments behind these rows of Table 3, each with all the rows that it answers for."""
    needed = {MODELS[number].vector_set for number in numbers if MODELS[number].use_words}
    sources: dict[str, VectorSource] = {}
    for name, default in VECTOR_SETS.items():
        if name in needed:
            sources[name], _ = settle_vectors(requested[name], default=default, strict=strict)
        elif requested[name] in {requested[other] for other in needed} - {"auto"}:
            sources[name] = choose_vectors(requested[name], default=default)

    groups: dict[tuple[str, str], list[int]] = {}
    for number, config in MODELS.items():
        if not config.use_words:
            groups[network_name(config), ""] = [number]
        elif source := sources.get(config.vector_set):
            groups.setdefault((network_name(config), source.fingerprint), []).append(number)
    return [_run(group, sources) for group in groups.values() if set(group) & set(numbers)]


def _run(numbers: Sequence[int], sources: dict[str, VectorSource]) -> Run:
    config = MODELS[numbers[0]]
    if not config.use_words:
        return Run(list(numbers), config, None, "")
    source = sources[config.vector_set]
    name = source.name
    if name in ("minilm", "trained", "random"):
        name += f"-{PUBLISHED[config.paper_vectors].dimension}"
    sets = [MODELS[number].vector_set for number in numbers]
    replaced = ", ".join(one for one in sets if sources[one].stands_in_for)
    return Run(list(numbers), config, source, labelled(name, replaced))
