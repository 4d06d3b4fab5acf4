"""The preset's classes and attributes, and what each corpus's own labels say about them.

Corpora answer different questions. So a label only narrows down the classes that a post may belong
to, and an attribute that a corpus lacks is unknown, not negative.
"""

from collections.abc import Callable, Mapping

LANGUAGES = ["en", "es", "pt", "fr", "de", "it", "nl", "tr", "ru", "ar", "hi", "zh", "ko"]
CLASSES = ["hate", "neither", "offensive"]
ATTRIBUTES = [
    "toxicity",
    "severe_toxicity",
    "identity_attack",
    "insult",
    "profanity",
    "threat",
    "sexually_explicit",
]

Allowed = tuple[bool, bool, bool]
"""Which of `CLASSES` a post may belong to."""

HATE, NEITHER, OFFENSIVE = (True, False, False), (False, True, False), (False, False, True)
NOT_HATE, ABUSIVE, UNKNOWN = (False, True, True), (True, False, True), (True, True, True)

Values = Mapping[str, float]
"""Labels by name. One that is left out is unknown."""

LabelMap = Callable[[str, Values], tuple[Allowed, Values]]
"""From a post's class and annotations in its corpus to its classes and attributes in the preset."""

HARMLESS: Values = dict.fromkeys(ATTRIBUTES, 0)
# Abuse is toxic, but a post that is no abuse may be too. Given positives alone, a model would learn
# that a corpus's whole style is toxic, so no class implies `toxicity`.
_IMPLIED: dict[Allowed, Values] = {
    HATE: {"identity_attack": 1},
    OFFENSIVE: {"identity_attack": 0},
    NOT_HATE: {"identity_attack": 0},
    NEITHER: {"identity_attack": 0, "severe_toxicity": 0, "threat": 0},
}


def implied_attributes(allowed: Allowed) -> Values:
    """The attributes that follow from the classes alone."""
    return _IMPLIED.get(allowed, {})


def _by_class(**classes: Allowed) -> LabelMap:
    """For a corpus with one class a post. Any of our attributes that it has are kept."""

    def convert(label: str, annotations: Values) -> tuple[Allowed, Values]:
        own = {name: value for name, value in annotations.items() if name in ATTRIBUTES}
        return classes[label.replace(" ", "_")], own

    return convert


def _wikipedia(_: str, annotations: Values) -> tuple[Allowed, Values]:
    if annotations["identity_attack"]:
        return HATE, annotations
    if annotations["insult"] or annotations["threat"]:
        return OFFENSIVE, annotations
    if annotations["toxicity"]:  # One that swears may do no more, which is no abuse.
        return NOT_HATE if annotations["profanity"] else OFFENSIVE, annotations
    return NEITHER, {"sexually_explicit": 0, **annotations}


def _civil_comments(_: str, annotations: Values) -> tuple[Allowed, Values]:
    if annotations.get("insult") or annotations.get("identity_attack"):
        return ABUSIVE, annotations
    if annotations.get("toxicity") == 0:
        return NEITHER, {**HARMLESS, **annotations}
    return NOT_HATE if annotations.get("identity_attack") == 0 else UNKNOWN, annotations


def _toxic_spans(_: str, shares: Values) -> tuple[Allowed, Values]:
    """An annotator gives a span one type, so a type that few chose may still hold."""
    clear = {name: float(share > 0) for name, share in shares.items() if not 0 < share < 0.5}
    attacks = any(clear.get(name) for name in ("insult", "identity_attack", "threat"))
    # Every comment here was first rated toxic, whether or not a span was found in it.
    if not clear.get("toxicity"):
        return UNKNOWN, {}
    return ABUSIVE if attacks else UNKNOWN, clear


def _gab(label: str, annotations: Values) -> tuple[Allowed, Values]:
    allowed = {"hate": HATE, "offensive": ABUSIVE, "normal": NOT_HATE}[label]
    return allowed, {"threat": annotations["call_for_violence"]}


def _cad(label: str, annotations: Values) -> tuple[Allowed, Values]:
    allowed = {"hate": HATE, "abusive": OFFENSIVE, "normal": NEITHER}[label]
    return allowed, {} if label == "hate" else {"insult": label == "abusive"}


def _convabuse(label: str, shares: Values) -> tuple[Allowed, Values]:
    allowed = ABUSIVE if label == "abusive" else UNKNOWN if shares["abusive"] else NEITHER
    sexual = float(shares["sexual_harassment"] >= 0.5)
    return allowed, {"toxicity": shares["abusive"], "sexually_explicit": sexual}


def _told_br(label: str, shares: Values) -> tuple[Allowed, Values]:
    """One vote in three makes a post toxic there, and most such votes are for swearing."""
    hate = max(shares[name] for name in ("homophobia", "racism", "misogyny", "xenophobia"))
    if label == "normal":
        return NEITHER, {"toxicity": 0}
    allowed = HATE if hate > 0.5 else ABUSIVE if hate or shares["insult"] else NOT_HATE
    return allowed, {"toxicity": 1}


def _abusive_or_not(label: str, _: Values) -> tuple[Allowed, Values]:
    return (NEITHER, {"toxicity": 0}) if label in ("normal", "none") else (ABUSIVE, {"toxicity": 1})


def _one_kind_of_hate(label: str, _: Values) -> tuple[Allowed, Values]:
    """The negatives of such a corpus can be abusive in other ways."""
    return NOT_HATE if label.startswith("not ") else HATE, {}


_hate_or_not = _by_class(hate=HATE, normal=NOT_HATE)
_unlabelled = _by_class(unlabelled=UNKNOWN)

LABEL_MAPS: dict[str, LabelMap] = {
    "wikipedia-toxic": _wikipedia,
    "civil-comments": _civil_comments,
    "toxic-spans": _toxic_spans,
    "cad": _cad,
    "gab-hate-corpus": _gab,
    "edos": _by_class(sexist=HATE, not_sexist=NOT_HATE),
    "convabuse": _convabuse,
    "hatexplain": _by_class(hate=HATE, offensive=OFFENSIVE, normal=NEITHER),
    # Davidson's annotators called most tweets in African-American English offensive, and many
    # hateful (Sap et al., 2019). So each of those two labels is read as the weaker claim.
    "davidson": _by_class(hate=ABUSIVE, offensive=NOT_HATE, neither=NEITHER),
    "dynahate": _hate_or_not,
    "dynahate-extra": _hate_or_not,
    "measuring-hate-speech": _hate_or_not,
    "hatemoji-build": _hate_or_not,
    "goemotions": _unlabelled,
    "context-toxicity": _unlabelled,
    "told-br": _told_br,
    "mlma-fr": _abusive_or_not,
    "mlma-ar": _abusive_or_not,
    "ftr": _one_kind_of_hate,
    "germeval2018": _abusive_or_not,
    "gahd": _hate_or_not,
    "pejorativity": _one_kind_of_hate,
    "imsypp-nl": _abusive_or_not,
    "l-hsab": _abusive_or_not,
    "thar": _one_kind_of_hate,
    "uli-hi": _abusive_or_not,
    "cold": _abusive_or_not,
    "swsr": _one_kind_of_hate,
    "beep": _abusive_or_not,
    "k-mhas": _abusive_or_not,
    "offenseval-tr": _abusive_or_not,
    "gold-toxicity-es": _abusive_or_not,
    "ru-paradetox": _abusive_or_not,
}
"""Every corpus that the preset can learn from. A post in two of them counts for the first."""
