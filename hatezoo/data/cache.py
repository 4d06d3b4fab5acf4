"""The cache of data files: finding them, verifying checksums and downloading missing ones."""

import hashlib
import json
import os
import tarfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hatezoo.errors import HatezooError, UnavailableError, warn
from hatezoo.files import user_path, write_text

# A file of at least this size is hashed once, and then trusted until it changes on disk.
LARGE_FILE = 64 * 2**20
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class RemoteFile:
    """A file to download, with the checksums that verify it.

    Attributes:
        name: Its path within the cache, with forward slashes.
        url: Where it is downloaded from.
        sha256: Its SHA-256, if known.
        digests: Other accepted digests, such as `"md5:..."`, or `"git:..."` for a git blob id.
            One match is enough. With no digest at all, only the length is checked.
        size: Its length in bytes, if known. A download must also be as long as its server said.
        member: The file's own name, where `url` is a tar archive. Digests and size are then the
            member's.
    """

    name: str
    url: str
    sha256: str | None = None
    digests: tuple[str, ...] = ()
    size: int | None = None
    member: str | None = None

    def matches(self, path: Path) -> bool:
        """Whether `path` has the expected size and checksum."""
        size = path.stat().st_size
        if size == 0 or self.size not in (None, size):
            return False
        accepted = (f"sha256:{self.sha256}", *self.digests) if self.sha256 else self.digests
        pins = [pin.lower().split(":") for pin in accepted]
        found = file_digests(path, *(algorithm for algorithm, _ in pins)) if pins else {}
        return not pins or any(found[algorithm] == value for algorithm, value in pins)


def cache_dir() -> Path:
    """The folder that downloads go to: `HATEZOO_CACHE`, or else the user's cache."""
    if folder := os.environ.get("HATEZOO_CACHE"):
        return user_path(folder)
    from platformdirs import user_cache_path

    return user_cache_path("hatezoo", appauthor=False)


def search_folders() -> list[Path]:
    """`HATEZOO_DATA`, if it is set, and then the cache."""
    own = os.environ.get("HATEZOO_DATA")
    return [user_path(own), cache_dir()] if own else [cache_dir()]


def is_offline() -> bool:
    """Whether `HATEZOO_OFFLINE` forbids downloads."""
    return os.environ.get("HATEZOO_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def find_local(name: str) -> Path | None:
    """The file or folder called `name` in `HATEZOO_DATA` or else in the cache, unverified."""
    return next((folder / name for folder in search_folders() if (folder / name).exists()), None)


def find_supplied(folder: str, stem: str, suffixes: tuple[str, ...]) -> Path | None:
    """A file that the user put in `folder`, with `stem` somewhere in its name, in any case."""
    for root in search_folders():
        for path in sorted((root / folder).glob("[!.]*")):
            if stem in path.stem.lower() and path.suffix.lower() in suffixes and path.is_file():
                return path
    return None


def fetch(remote: RemoteFile) -> Path:
    """A verified copy of `remote`: a local one, or else a new download.

    Raises:
        UnavailableError: There is neither. The message says how to supply the file.
    """
    copies = [folder / remote.name for folder in search_folders()]
    damaged = []
    for copy in filter(Path.is_file, copies):
        if _is_verified(remote, copy):
            break
        damaged.append(copy)
    else:
        copy = _download_to_cache(remote, damaged)
    for path in damaged:
        if path != copy:
            warn(f"{path} is not the published file, so {copy} is used.")
    return copy


def _download_to_cache(remote: RemoteFile, damaged: list[Path]) -> Path:
    target = cache_dir() / remote.name
    if is_offline():
        raise _unavailable(remote, damaged, "HATEZOO_OFFLINE is set")
    from hatezoo.data.download import Download

    try:
        download = Download(remote.url, target, remote.name, bool(remote.sha256 or remote.digests))
        with download.resumable():
            download.run(lambda: _unpack_and_check(remote, download.path))
            record = _digest_record(download.path)
    except (OSError, HatezooError) as error:
        raise _unavailable(remote, damaged, str(error).rstrip(".")) from error
    with suppress(OSError):  # Only a large file has a record.
        record.replace(_digest_record(target))
    return target


def _unpack_and_check(remote: RemoteFile, path: Path) -> bool:
    """Replace an archive by the member that is wanted, and return whether it verifies."""
    if remote.member is not None:
        try:
            with tarfile.open(path) as archive:
                found = [entry for entry in archive if Path(entry.name).name == remote.member]
                member = archive.extractfile(found[0]) if found else None
                content = member.read() if member else b""
        except (tarfile.TarError, zlib.error, EOFError, OSError):
            return False
        path.write_bytes(content)
    return remote.matches(path)


def _unavailable(remote: RemoteFile, damaged: list[Path], reason: str) -> UnavailableError:
    state = f"{damaged[0]} is cut or altered" if damaged else f"{remote.name} is not here"
    origin = f"{remote.member} from {remote.url}" if remote.member else remote.url
    return UnavailableError(
        f"{state}, and it cannot be downloaded ({reason}). Save {origin} as "
        f"{cache_dir() / remote.name}, or set HATEZOO_DATA to a folder that holds {remote.name}."
    )


def _is_verified(remote: RemoteFile, path: Path) -> bool:
    try:
        return remote.matches(path)
    except OSError as error:
        raise UnavailableError(f"Cannot read {path}: {error.strerror}. Replace it.") from error


def file_digests(path: Path, *algorithms: str) -> dict[str, str]:
    """A file's `sha256` and any other digests, from one pass. A large file's are kept for reuse."""
    wanted, record, size = {"sha256", *algorithms}, _digest_record(path), path.stat().st_size
    with suppress(OSError, ValueError):
        if wanted.issubset(known := json.loads(record.read_bytes())):
            return dict(known)
    hashes = {
        name: hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
        if name == "git"
        else hashlib.new(name, usedforsecurity=False)
        for name in wanted
    }
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            for one in hashes.values():
                one.update(chunk)
    digests = {name: one.hexdigest() for name, one in hashes.items()}
    if size >= LARGE_FILE:
        with suppress(OSError, HatezooError):  # With a read-only cache, it is hashed again.
            write_text(record, json.dumps(digests))
    return digests


def _digest_record(path: Path) -> Path:
    """Where the digests of `path`, at its current size and times, are kept."""
    status = path.stat()
    state = (path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return cache_dir() / "digests" / hashlib.sha256(ascii(state).encode()).hexdigest()
