"""Checks on the word lists that users and saved models hand to a step."""

from collections.abc import Iterable, Mapping

from hatezoo.errors import HatezooError


def checked_list(entries: Iterable[str], name: str) -> list[str]:
    """`entries` sorted and without repeats, if they are all non-empty strings."""
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise HatezooError(f"The {name} must be a list of strings, not {type(entries).__name__}.")
    entries = list(entries)
    for entry in entries:
        if not (isinstance(entry, str) and entry):
            raise HatezooError(f"The {name} must be non-empty strings. Remove {entry!r}.")
    return sorted(set(entries))


def checked_table(table: Mapping[str, str], name: str) -> dict[str, str]:
    """A copy of `table`, if it maps non-empty strings to strings."""
    if not isinstance(table, Mapping):
        raise HatezooError(f"The {name} must be a dict of strings, not {type(table).__name__}.")
    for key, value in table.items():
        if not (isinstance(key, str) and key and isinstance(value, str)):
            raise HatezooError(
                f"The {name} must map non-empty strings to strings. Remove {key!r}: {value!r}."
            )
    return dict(table)
