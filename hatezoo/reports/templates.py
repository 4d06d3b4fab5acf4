"""Filling in a report's template, and the shell of every HTML page.

A template is a data file beside the code, with the fields of `str.format`.
"""

import re
import tomllib
from importlib.resources import files
from string import Formatter
from typing import Any

from hatezoo.reports.tables import html_text

PAGE_END = "</body>\n</html>\n"

# A page quotes users' posts, so it may run no script and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_BEFORE_HEADING = re.compile(r"^(?=#+ )", re.MULTILINE)


def load_template(package: str, name: str) -> str:
    """The text of a data file in `package`."""
    return (files(package) / name).read_text(encoding="utf-8")


def load_prose(package: str, name: str) -> dict[str, Any]:
    """The captions and short templates of a TOML file in `package`."""
    return tomllib.loads(load_template(package, name))


def fill(template: str, /, **fields: object) -> str:
    """`template.format(**fields)`, without what there is nothing to say about.

    A field is absent if it is None, False or "". A line with an absent field is left out, and so
    is a Markdown section whose fields are all absent. True prints nothing, so a flag at the start
    of a line makes that line conditional. Values go in as they are: escape users' text first.

    >>> fill("{posts:,} posts.\\n{quick}It was a quick run.", posts=1200, quick=False)
    '1,200 posts.'
    """

    def present(text: str) -> list[bool]:
        """For each field in `text`, whether it has a value."""
        names = (name for _, name, _, _ in Formatter().parse(text) if name)
        values = (Formatter().get_field(name, (), fields)[0] for name in names)
        return [not (value is None or value is False or value == "") for value in values]

    opening, *sections = _BEFORE_HEADING.split(template)
    text = opening + "".join(one for one in sections if any(present(one) or [True]))
    lines = (line for line in text.split("\n") if all(present(line)))
    kept = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
    return kept.format(**{name: "" if value is True else value for name, value in fields.items()})


def page_start(title: str, style: str = "") -> str:
    """A self-contained HTML page, up to its `body` tag. `PAGE_END` closes it."""
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html_text(title)}</title>
<style>{style}</style>
</head>
<body>
"""
