"""Reading a request: its corpora and the name of its setup."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from hatezoo.console import note
from hatezoo.data.corpora import Corpus, load_corpus
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.reproduce.jobs import Request

SAMPLE = "sample"
QUICK = "quick"
DEMONSTRATION_NOTICE = (
    "This is a demonstration, not a reproduction: it uses a few hundred model-written posts about "
    "invented groups, and its scores say nothing about real posts."
)


def refuse_settings(request: Request, advice: Mapping[str, str]) -> None:
    """Raise for a setting that the plan decides, with the `advice` under its name."""
    for name in request.settings.keys() & advice:
        raise HatezooError(f"{name} cannot be set here. {advice[name]}.")


def chosen_corpora(
    request: Request,
    papers: Mapping[str, str],
    *,
    load: Callable[[Sequence[str]], dict[str, Corpus]],
    any_is_here: Callable[[], bool],
) -> tuple[list[Corpus], list[str]]:
    """The corpora to run on, and the names of those that are wanted but missing.

    A quick run takes the paper's first. With none asked for and none here, it is the sample.

    Args:
        papers: Our name for each corpus, by the paper's. A request may use either.
        load: Gives those of the named corpora that can be had.
    """
    every = list(papers.values())
    known = {**{name: name for name in every}, **papers, SAMPLE: SAMPLE}
    by_lower_case = {name.lower(): corpus for name, corpus in known.items()}
    for name in request.datasets:
        if name.lower() not in by_lower_case:
            raise unknown_choice("corpus", name, known)
    wanted = list(dict.fromkeys(by_lower_case[name.lower()] for name in request.datasets))
    if SAMPLE in wanted and (request.strict or len(wanted) > 1):
        raise HatezooError("The sample is a demonstration. Run it alone, and without --strict.")

    names = wanted or (every[:1] if request.quick else every)
    corpora = load(names)
    if not (corpora or wanted or any_is_here()):
        corpora[SAMPLE] = load_corpus(SAMPLE)
    if SAMPLE in corpora:
        note(DEMONSTRATION_NOTICE)
    return list(corpora.values()), [name for name in names if name not in corpora]


def setup_name(request: Request, vectors: Mapping[str, str]) -> str:
    """The user's choices in words. Corpora and models are not among them, so runs add up."""
    names = {name: Path(source).name for name, source in vectors.items()}
    distinct = set(names.values())
    each = " ".join(f"{name}={source}" for name, source in names.items())
    parts = [f"vectors {each if len(distinct) > 1 else distinct.pop()}", f"seed {request.seed}"]
    parts += [f"{name}={value}" for name, value in sorted(request.settings.items())]
    return ", ".join([QUICK] * request.quick + parts)
