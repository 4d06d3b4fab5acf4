"""`hatezoo datasets`: the corpora, and which of them are on this machine."""

import shutil
import textwrap
from typing import Annotated

import typer

from hatezoo.console import printable
from hatezoo.errors import unknown_choice


def datasets(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Show only these corpora.", show_default=False),
    ] = None,
) -> None:
    """List the corpora: size, language, terms, citation, and whether each is here."""
    from hatezoo.data.cache import search_folders
    from hatezoo.data.corpora import CORPORA

    for name in names or ():
        if name not in CORPORA:
            raise unknown_choice("corpus", name, CORPORA)
    for name in names or [name for name, info in CORPORA.items() if not info.part_of]:
        info = CORPORA[name]
        print(_wrap(f"{name}: ", info.title))
        facts = {
            "size": f"{info.size:,} posts ({', '.join(info.classes)})",
            "in": info.languages[0] if len(info.languages) == 1 else _parts(name, info.languages),
            **({"use": "Only for the audit. Never train on it."} if info.audit_only else {}),
            "here": "yes" if info.is_here() else f"no. {info.how_to_obtain}",
            "terms": info.terms,
            "cite": info.citation,
        }
        for heading, fact in facts.items():
            print(_wrap(f"  {heading:<7}", fact))
        print()
    print("Files are looked for in:")
    for folder in search_folders():
        print(f"  {printable(str(folder))}")


def _parts(name: str, languages: tuple[str, ...]) -> str:
    return f"{', '.join(languages)}. For one of them, add its code: {name}-{languages[-1]}"


def _wrap(heading: str, text: str) -> str:
    """Wrap with a hanging indent, without breaking URLs."""
    return textwrap.fill(
        text,
        width=min(shutil.get_terminal_size().columns, 100),
        initial_indent=heading,
        subsequent_indent=" " * len(heading),
        break_long_words=False,
        break_on_hyphens=False,
    )
