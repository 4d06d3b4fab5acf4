"""Hatebase and ANEW, read from the user's own files, and open lexicons as substitutes for them."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hatezoo.data.cache import cache_dir, fetch, find_supplied
from hatezoo.errors import HatezooError, StandInWarning, UnavailableError, unknown_choice, warn
from hatezoo.files import PathLike, user_path

_TARGETS = (
    "nationality",
    "ethnicity",
    "religion",
    "gender",
    "sexual_orientation",
    "disability",
    "class",
)
HATE_COLUMNS = ("hate", "unambiguous", "offensiveness", *_TARGETS)
AFFECT_COLUMNS = ("valence", "arousal", "dominance")

_HATEBASE_FIELDS = (
    "term",
    "language",
    "is_unambiguous",
    "average_offensiveness",
    *(f"is_about_{target}" for target in _TARGETS),
)
_SURGE_TARGETS = {
    "racial / ethnic slurs": ("ethnicity",),
    "religious offense": ("religion",),
    "sexual orientation / gender": ("gender", "sexual_orientation"),
    "mental disability": ("disability",),
    "physical disability": ("disability",),
}
_HURTLEX_TARGETS = {
    "rci": "nationality",
    "ps": "ethnicity",
    "asf": "gender",
    "pr": "gender",
    "om": "sexual_orientation",
    "ddf": "disability",
    "ddp": "disability",
    "is": "class",
}
_WORDS_FOR_NUMBERS = {"true": 1.0, "false": 0.0, "": 0.0, "null": 0.0, "none": 0.0}

_Entry = tuple[str, tuple[float, ...]]


@dataclass(frozen=True)
class Lexicon:
    """Terms and their scores.

    Attributes:
        name: Its name in results, such as `"hatebase"` or `"surge+hurtlex"`.
        entries: Each lower-cased term, of one word or several, with a value per column.
        stand_in: Whether it takes the place of the lexicon that the paper used.
    """

    name: str
    entries: dict[str, tuple[float, ...]] = field(repr=False)
    stand_in: bool = False

    @property
    def digest(self) -> str:
        """The SHA-256 of the entries, whatever their order."""
        return hashlib.sha256(json.dumps(self.entries, sort_keys=True).encode()).hexdigest()


def load_hate_lexicon(source: PathLike = "auto") -> Lexicon:
    """Terms with a value for each of `HATE_COLUMNS`.

    Args:
        source: `"hatebase"`, `"surge+hurtlex"`, `"surge"`, `"none"`, or the path of a Hatebase
            file. `"auto"` takes Hatebase if it is available, else Surge with HurtLex, else none.
    """
    stand_ins = {"surge+hurtlex": lambda: [*_surge(), *_hurtlex()], "surge": _surge}
    return _load(source, "hatebase", _hatebase, (".json", ".csv"), stand_ins)


def load_affect_lexicon(source: PathLike = "auto") -> Lexicon:
    """Words with a value from 1 to 9 for each of `AFFECT_COLUMNS`.

    Args:
        source: `"anew"`, `"warriner"`, `"none"`, or the path of an ANEW file. `"auto"` is the
            first of those three that is available.
    """
    return _load(source, "anew", _anew, (".csv",), {"warriner": _warriner})


def _load(
    source: PathLike,
    original: str,
    read_original: Callable[[Path], Iterable[_Entry]],
    suffixes: tuple[str, ...],
    stand_ins: dict[str, Callable[[], Iterable[_Entry]]],
) -> Lexicon:
    path = find_supplied("lexicons", original, suffixes)
    if source == "auto" and path is None:
        name = next(iter(stand_ins))
        try:
            return Lexicon(name, _merge(stand_ins[name]()), stand_in=True)
        except UnavailableError as error:
            message = f"Neither {original} nor {name} is available: their features are 0. {error}"
            warn(message, StandInWarning)
            source = "none"
    if source == "none":
        return Lexicon("none", {}, stand_in=True)
    if isinstance(source, str) and source in stand_ins:
        return Lexicon(source, _merge(stand_ins[source]()), stand_in=True)
    if source not in ("auto", original):
        path = user_path(source)
        if not path.is_file() and str(source) == path.stem:
            raise unknown_choice("lexicon", str(source), ["auto", original, *stand_ins, "none"])
    if path is None:
        place = cache_dir() / "lexicons" / f"{original}{suffixes[0]}"
        raise UnavailableError(
            f"The {original} lexicon may not be redistributed. Save your own copy as {place}, "
            "or give its path."
        )
    if not (entries := _merge(read_original(path))):
        raise HatezooError(f"{path} has no English terms. Supply the published {original} file.")
    return Lexicon(original, entries)


def _merge(entries: Iterable[_Entry]) -> dict[str, tuple[float, ...]]:
    """A term that is listed several times counts once, with its highest value in each column."""
    merged: dict[str, tuple[float, ...]] = {}
    for spelling, values in entries:
        if term := " ".join(spelling.lower().split()):
            merged[term] = tuple(map(max, merged.get(term, values), values))
    return merged


def _supplied(path: Path, *columns: str) -> Iterator[list[str]]:
    """The named columns of each row of a user's file, of which the first holds the terms."""
    # Scoring imports this module, but reads no file.
    from hatezoo.data.tables import open_table
    from hatezoo.data.tables.columns import as_text

    with open_table(path, text_column=columns[0]) as table:
        for number, row in table.records():
            cells = {name.strip(): as_text(value) for name, value in row.items()}
            if missing := [name for name in columns if name not in cells]:
                advice = f"Every row must have: {', '.join(columns)}."
                raise HatezooError(f"{path}, row {number}: it has no {missing[0]!r}. {advice}")
            yield [cells[name] for name in columns]


def _hatebase(path: Path) -> Iterator[_Entry]:
    for term, language, *values in _supplied(path, *_HATEBASE_FIELDS):
        if language.strip().lower() == "eng":
            yield term, (1.0, *_numbers(path, term, values))


def _published(name: str, *columns: str, delimiter: str = ",") -> Iterator[tuple[str, ...]]:
    """The named columns of each row of a lexicon in the catalogue."""
    from hatezoo.data.catalogue import LEXICONS
    from hatezoo.data.corpora.table import read_columns

    return read_columns(fetch(LEXICONS[name]), *columns, delimiter=delimiter)


def _surge() -> Iterator[_Entry]:
    columns = ("text", "severity_rating", "severity_description")
    rows = _published("surge", *columns, "category_1", "category_2", "category_3")
    for term, rating, severity, *categories in rows:
        targets = [target for name in categories for target in _SURGE_TARGETS.get(name, ())]
        offensiveness = round(1 + (float(rating) - 1) * 99 / 2, 2)  # From 1-3 to Hatebase's 1-100.
        yield term, _hate_values(severity == "Severe", offensiveness, targets)


def _hurtlex() -> Iterator[_Entry]:
    rows = _published("hurtlex", "lemma", "category", "level", delimiter="\t")
    for term, category, level in rows:
        # Its other categories (animals, plants, crimes, ...) are not about a group of people.
        if category in _HURTLEX_TARGETS:
            yield term, _hate_values(level == "conservative", 0.0, [_HURTLEX_TARGETS[category]])


def _hate_values(unambiguous: bool, offensiveness: float, targets: list[str]) -> tuple[float, ...]:
    return (1.0, float(unambiguous), offensiveness, *(float(name in targets) for name in _TARGETS))


def _warriner() -> Iterator[_Entry]:
    for word, *ratings in _published("warriner", "Word", "V.Mean.Sum", "A.Mean.Sum", "D.Mean.Sum"):
        yield word, tuple(map(float, ratings))


def _anew(path: Path) -> Iterator[_Entry]:
    columns = ("Description", "Valence Mean", "Arousal Mean", "Dominance Mean")
    for word, *fields in _supplied(path, *columns):
        values = _numbers(path, word, fields)
        if not all(1 <= value <= 9 for value in values):
            raise HatezooError(f"{path}: {word!r} needs three ratings from 1 to 9. Correct it.")
        yield word, values


def _numbers(path: Path, term: str, fields: list[str]) -> tuple[float, ...]:
    numbers = []
    for text in fields:
        try:
            number = float(text)
        except ValueError:
            number = _WORDS_FOR_NUMBERS.get(text.strip().lower(), math.nan)
        if not math.isfinite(number):
            raise HatezooError(f"{path}: {term!r} has {text!r} for a number. Correct its row.")
        numbers.append(number)
    return tuple(numbers)
