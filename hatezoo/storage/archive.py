"""The container of a saved model: a zip with a versioned manifest and a checksum of every entry."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

from hatezoo.errors import HatezooError
from hatezoo.files import PathLike, atomic_path, os_errors, user_path

FORMAT = "hatezoo"
FORMAT_VERSION = 3
MANIFEST = "manifest.json"
CHECKSUMS = "SHA256SUMS"

MAX_MANIFEST_BYTES = 2**24
MAX_BYTES = 2**31
# A guard against zip bombs. Weights hardly compress, so a real file barely grows when unpacked.
_FREE_BYTES, _MAX_GROWTH = 2**26, 10

_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def to_json(data: Any, indent: int | None = None) -> bytes:
    """Strict JSON, in ASCII."""
    return json.dumps(data, indent=indent, allow_nan=False).encode("ascii") + b"\n"


def write_archive(
    path: PathLike, manifest: Mapping[str, Any], files: Mapping[str, bytes], compress: bool = False
) -> None:
    """Write the manifest and `files` atomically. Weights are deflated only if `compress`."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION}
    entries = {MANIFEST: to_json({**header, **manifest}, indent=2), **files}
    entries[CHECKSUMS] = _checksums(entries)
    if sum(map(len, entries.values())) > MAX_BYTES:
        raise HatezooError("A saved model holds at most 2 GiB. Train with a smaller vocabulary.")
    with os_errors("write", path), atomic_path(path) as new, zipfile.ZipFile(new, "w") as archive:
        for name, content in entries.items():
            is_stored = name.endswith(".npy") and not compress
            method = zipfile.ZIP_STORED if is_stored else zipfile.ZIP_DEFLATED
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, method)


def read_archive(path: PathLike) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Read the manifest and every entry, verifying the version, sizes and checksums."""
    location = user_path(path)
    with os_errors("read", path):
        if location.exists() and not location.is_file():
            raise HatezooError(f"{path} is not a file. Name a model that hatezoo saved.")
        file = location.open("rb")
    with file:
        if file.read(len(_ZIP_MAGIC)) != _ZIP_MAGIC:
            raise _not_a_model(path)
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = _read_manifest(archive, path)
                entries = _read_entries(archive, path, os.fstat(file.fileno()).st_size)
        except HatezooError:
            raise
        except _ZIP_ERRORS as error:
            raise damaged(path, "it was cut short or altered") from error
    if entries.pop(CHECKSUMS, None) != _checksums(entries):
        raise damaged(path, "its checksums show that it was altered")
    return manifest, entries


def is_saved_model(path: PathLike) -> bool:
    """Whether a file's manifest says that it is a saved model, of any version."""
    try:
        with zipfile.ZipFile(user_path(path)) as archive, archive.open(MANIFEST) as content:
            return json.loads(content.read(MAX_MANIFEST_BYTES))["format"] == FORMAT
    except (*_ZIP_ERRORS, KeyError, TypeError):
        return False


def damaged(path: PathLike, problem: str) -> HatezooError:
    """The error for a corrupt model file."""
    return HatezooError(f"{path} is damaged: {problem}. Copy or save the model again.")


def _not_a_model(path: PathLike) -> HatezooError:
    return HatezooError(f"{path} is not a hatezoo model. Name a file that `hatezoo train` wrote.")


def _read_manifest(archive: zipfile.ZipFile, path: PathLike) -> dict[str, Any]:
    """Check the version first, because a newer format may have other checksums."""
    if MANIFEST not in archive.namelist():
        raise _not_a_model(path)
    entry = archive.getinfo(MANIFEST)
    if entry.file_size > MAX_MANIFEST_BYTES:
        raise damaged(path, "its manifest is too large")
    manifest = json.loads(_read(archive, entry))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _not_a_model(path)
    version = manifest.get("format_version")
    if type(version) is not int or version < 1:
        raise damaged(path, "it has no format version")
    if version > FORMAT_VERSION:
        raise HatezooError(
            f"{path} has the newer format version {version}, and this hatezoo reads up to "
            f"version {FORMAT_VERSION}. Upgrade hatezoo."
        )
    return manifest


def _read_entries(archive: zipfile.ZipFile, path: PathLike, size: int) -> dict[str, bytes]:
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    if sum(entry.file_size for entry in entries) > min(MAX_BYTES, _FREE_BYTES + _MAX_GROWTH * size):
        raise damaged(path, "its content is too large for a model")
    if len({entry.filename for entry in entries}) < len(entries):
        raise damaged(path, "it has two entries of one name")
    return {entry.filename: _read(archive, entry) for entry in entries}


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Unpack at most the declared size. Only stored and deflated entries allow that limit."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"unknown compression of {entry.filename}")
    with archive.open(entry) as content:
        return content.read(entry.file_size)


def _checksums(entries: Mapping[str, bytes]) -> bytes:
    """In the form that `sha256sum --check` reads."""
    lines = (f"{hashlib.sha256(entries[name]).hexdigest()}  {name}\n" for name in sorted(entries))
    return "".join(lines).encode("utf-8")
