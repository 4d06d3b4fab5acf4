"""Which of Perspective's attributes a model can score, going by the names of its classes."""

from collections.abc import Sequence
from typing import Any

_HATE = {"hate", "hateful", "hatespeech", "identityattack", "racism", "sexism"}
_OFFENCE = {"offensive", "offensivelanguage", "abusive", "toxic", "toxicity"}


def attribute_columns(classes: Sequence[Any], benign: int) -> dict[str, list[int]]:
    """For each attribute that the model can score, the classes whose probabilities add up to it."""
    names = ["".join(filter(str.isalnum, str(label).casefold())) for label in classes]
    # The WZ-LS corpus has a class for posts that are racist and sexist.
    hateful = _HATE | {"both"} if {"racism", "sexism"} <= set(names) else _HATE
    hate = [at for at, name in enumerate(names) if name in hateful and at != benign]
    offence = [at for at, name in enumerate(names) if name in _OFFENCE and at != benign]

    columns = {}
    # A model that knows only hate learned to call mere offence benign, so it has no TOXICITY.
    if offence:
        columns["TOXICITY"] = hate + offence
    if hate:
        columns["IDENTITY_ATTACK"] = hate
    return columns
