"""Users' paths: reading them, what an output may replace, and atomic writes."""

import hashlib
import os
import re
import secrets
import shutil
import stat
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Literal

from hatezoo.errors import HatezooError

PathLike = str | os.PathLike[str]

_CHECKSUMS = ".hatezoo-checksums"


def user_path(path: PathLike) -> Path:
    """The path with `~` expanded. Unlike `Path.expanduser`, it accepts a file `~old.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def os_errors(verb: Literal["read", "write"], path: object) -> Iterator[None]:
    """Report an `OSError` in the block as a user's mistake with `path`."""
    try:
        yield
    except OSError as error:
        advice = "Check the path" if verb == "read" else "Choose another"
        raise HatezooError(f"Cannot {verb} {path}: {error.strerror}. {advice}.") from error


def read_text(path: Traversable, errors: str = "strict") -> str:
    """A UTF-8 file's content, with its line ends as they are."""
    try:
        with os_errors("read", path):
            return path.read_bytes().decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise HatezooError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def check_output(
    path: PathLike,
    kind: str,
    is_ours: Callable[[Path], object],
    *,
    holds: Iterable[str] | None = None,
    inputs: Iterable[PathLike | None] = (),
) -> Path:
    """The rule for every output: it replaces only our own earlier output of the same `kind`.

    Call it before any long work. `is_ours` recognises that output by its content, and is asked
    only if something would be replaced; an exception means no. For a folder, `holds` has glob
    patterns for all that the command writes or deletes there. None of `inputs` is ever replaced.
    """
    if holds is None:
        target = check_writable(path)
        at_risk = [target] if target.exists() else []
    else:
        target = user_path(path).resolve()
        if target.exists() and not target.is_dir():
            raise HatezooError(f"{path} is a file. Name a folder to write.")
        at_risk = sorted(found for pattern in holds for found in target.glob(pattern))
    for source in filter(None, inputs):
        if any(is_same_file(source, file) for file in at_risk):
            raise HatezooError(f"Writing {path} would destroy the input {source}. Name another.")
    at_risk = [file for file in at_risk if file.is_dir() or file.lstat().st_size]
    if not at_risk:
        return target
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # It may hold anything.
        if is_ours(target):
            return target
    found = "exists" if holds is None else f"holds {at_risk[0].relative_to(target)}"
    raise HatezooError(
        f"{path} {found}, and is not {kind} as hatezoo wrote it. Name another, or remove it first."
    )


def starts_with(path: Path, pattern: bytes) -> bool:
    """Whether a file's first bytes match a regular expression."""
    with path.open("rb") as file:
        return re.match(pattern, file.read(4096)) is not None


def write_report(path: Path, text: str) -> None:
    """Write a report or a table, and keep its checksum beside it for `check_unedited`."""
    # Earlier checksums stay, so that a run that stops between the two writes can go on.
    lines = sorted({*_checksums(path), _checksum(path, text)})
    write_text(path.with_name(_CHECKSUMS), "\n".join(lines) + "\n")
    write_text(path, text)


def check_unedited(path: Path) -> bool:
    """Whether `write_report` wrote this file. Raises if it has been edited since."""
    own = [line for line in _checksums(path) if line.partition(" ")[2] == path.name]
    if not (own and path.is_file()):
        return False
    if _checksum(path, path.read_text("utf-8-sig", "replace")) not in own:
        raise HatezooError(f"{path} has been edited. Rename it to keep it, and run again.")
    return True


def _checksums(path: Path) -> list[str]:
    record = path.with_name(_CHECKSUMS)
    return record.read_text("utf-8", "replace").splitlines() if record.is_file() else []


def _checksum(path: Path, text: str) -> str:
    """Line ends do not count, as editors and git change them unasked."""
    lines = "\n".join(text.rstrip().splitlines())
    return f"{hashlib.sha256(lines.encode()).hexdigest()[:16]} {path.name}"


def is_same_file(one: PathLike, other: PathLike) -> bool:
    """Whether both paths exist and lead to one file, as links and letter case may."""
    with suppress(OSError, ValueError):
        return user_path(one).samefile(user_path(other))
    return False


def check_writable(path: PathLike) -> Path:
    """Check that a file can be written, and create its folder."""
    target = user_path(path).resolve()
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "not an ordinary file"
        raise HatezooError(f"{path} is {kind}. Name a file to write.")
    with os_errors("write", path):
        target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(target.parent, os.W_OK):
        raise HatezooError(f"Cannot write {path}: its folder is read-only. Choose another.")
    return target


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a hidden temporary path that replaces `path` once the block has succeeded."""
    target, token = check_writable(path), secrets.token_hex(4)
    partial = target.with_name(f".{target.name[:100]}.{token}.partial")
    try:
        if target.exists():  # A private file is private while it is written, too.
            partial.touch(stat.S_IMODE(target.stat().st_mode) | 0o600, exist_ok=False)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        try:
            partial.replace(target)
        except OSError as error:  # as on Windows, while Excel has the file open
            kept = partial.rename(target.with_name(f"{token}-{target.name[-100:]}"))
            problem = f"Cannot replace {path}, which may be open elsewhere ({error.strerror})"
            raise HatezooError(f"{problem}. The finished file is {kept}.") from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
