"""Bringing a post's characters to ASCII without losing what they say.

Saved models depend on these rules, and on those of `spelling.py`, so they must not change.
"""

import re
import unicodedata
from functools import lru_cache

from hatezoo.preprocessing.steps import fold_to_ascii

_LOOK_ALIKES = {
    **dict(zip("авеёкмнорстухьіїјѕԁԛԝһӏгп", "abeekmhopctyxbiijsdqwhlrn", strict=True)),
    **dict(zip("АВЕЁКМНОРСТУХІЇЈЅԚԜӀ", "ABEEKMHOPCTYXIIJSQWI", strict=True)),
    **dict(zip("αβεηικνορτυχωγϲ", "abenikvoptuxwyc", strict=True)),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX", strict=True)),
    **dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢɑɡɩօս", "abcdefghijklmnoprstuvwyzagiou", strict=True)),
}
_NOT_PLAIN = re.compile(r"[^ -~]")
_REPEATED_SYMBOL = re.compile(r"([^\x00-\x7f\w])\1+")
# In a symbol's name, "black" and "white" mean filled and hollow.
_FILLERS = {"black", "white", "heavy", "sign", "symbol", "with", "of", "reversed", "extended"}
_UNREAD = "\0"


def plain_word(word: str) -> str:
    """Name emoji, undo look-alike letters, accents and styles, and delete what is invisible.

    A letter of another script becomes `*`, and a word that is mostly such letters is dropped.
    """
    if not _NOT_PLAIN.search(word):
        return word
    word = _NOT_PLAIN.sub(lambda found: _plain(found[0]), _REPEATED_SYMBOL.sub(r"\1", word))
    parts = (part for part in word.split() if 3 * part.count(_UNREAD) < len(part))
    return " ".join(parts).replace(_UNREAD, "*")


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So":
        styled = unicodedata.normalize("NFKC", character)
        if len(styled) == 1 and styled.isascii():  # A letter in a circle or a square.
            return styled
        name = unicodedata.name(character, "").lower()
        if name.startswith(("regional", "replacement", "box", "braille")):
            return " "
        return f" {' '.join(word for word in name.split() if word not in _FILLERS)} "
    if category == "Cc":
        return ""
    if category[0] != "L":
        return fold_to_ascii(character)
    base = unicodedata.normalize("NFD", character)[0]
    return _LOOK_ALIKES.get(base) or fold_to_ascii(character) or _UNREAD
