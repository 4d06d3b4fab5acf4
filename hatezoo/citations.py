"""The works that describe the zoo's models, from `citations.bib`."""

from pathlib import Path

_ENTRIES = Path(__file__).with_suffix(".bib").read_text(encoding="utf-8").strip().split("\n\n")
_BY_KEY = {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in _ENTRIES}


def cite(key: str) -> str:
    """The BibTeX entry that has this key."""
    return _BY_KEY[key]
