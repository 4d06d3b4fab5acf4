"""Errors and warnings that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class HatezooError(ValueError):
    """A mistake in what was asked or supplied. The message is one line, and says what to do."""


class UnavailableError(HatezooError):
    """A corpus, lexicon or vector file is not here and cannot be downloaded."""


class HatezooWarning(UserWarning):
    """The work goes on, but not quite as asked."""


class StandInWarning(HatezooWarning):
    """A paper's resource cannot be had, so a named substitute takes its place."""


def unknown_choice(kind: str, given: object, choices: Iterable[object]) -> HatezooError:
    """The error for a name that is not among `choices`, which it lists."""
    names = [str(choice) for choice in choices]
    closest = get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return HatezooError(f"Unknown {kind} {given!r}.{hint} Choose from: {', '.join(names)}.")
