"""An HTTP download with a progress bar, retries, and resumption by `Range` requests."""

import glob
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path

import requests
from rich.filesize import decimal
from urllib3.exceptions import MaxRetryError

from hatezoo.console import note, progress_bar
from hatezoo.files import check_writable

RETRY_DELAYS = (1.0, 5.0)  # Seconds before the second attempt and the third.
TIMEOUTS = (4, 30)  # Seconds to connect, and to wait for more bytes.
CHUNK_BYTES = 2**16
MIN_BYTES_TO_RESUME = 16 * 2**20  # A smaller unfinished download is not saved for a later run.


class Download:
    """The download of `url` to `target`. Until it is whole, it is a visible file beside that.

    Attributes:
        title: Its name in messages.
        has_digest: Whether the file will be verified by a checksum. If not, it resumes only when
            the server confirms that it has not changed.
        path: The partly downloaded file.
        validator: Its ETag or Last-Modified date.
    """

    def __init__(self, url: str, target: Path, title: str, has_digest: bool) -> None:
        self.url, self.target = url, check_writable(target)
        self.title, self.has_digest = title, has_digest
        self.path = self._beside(f"{secrets.token_hex(4)}.downloading")
        self.validator = ""

    def run(self, accept: Callable[[], bool]) -> None:
        """Download, with retries, until `accept()` is true. On failure, raise an `OSError`."""
        self.path.touch()
        failures, furthest = 0, self._size
        while True:
            try:
                self._transfer()
            except requests.RequestException as error:
                reason, is_retryable = _diagnose(error, was_reachable=furthest > 0)
                if self._can_resume and self._size > furthest > 0:
                    failures = 0  # An attempt that made progress does not count as a failure.
                furthest = max(furthest, self._size)
            else:
                if accept():
                    return
                self.path.write_bytes(b"")
                reason, is_retryable = "what arrived is not the published file", True
            if failures == len(RETRY_DELAYS) or not is_retryable:
                raise OSError(reason)
            note(f"Trying {self.title} again: {reason}")
            time.sleep(RETRY_DELAYS[failures])
            failures += 1

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Take over what an earlier run kept. After the block, move the file to `target`.

        If the block fails, a large file is kept and named. It is renamed each way, so two
        processes never write to the same one.
        """
        for other in self._left("downloading"):
            note(f"Another run began {other}. If that run has ended, delete it.")
        for kept in self._left("partial"):
            with suppress(OSError, ValueError):
                validator = bytes.fromhex(kept.stem.rpartition(".")[2]).decode()
                kept.replace(self.path)
                self.validator = validator
        try:
            yield
            with self.path.open("rb+") as file:
                os.fsync(file.fileno())
            self.path.replace(self.target)
        except BaseException:
            with suppress(OSError):
                if self._can_resume and (size := self._size) >= MIN_BYTES_TO_RESUME:
                    kept = self.path.replace(
                        self._beside(f"{self.validator.encode().hex()}.partial")
                    )
                    note(f"Kept {decimal(size)} in {kept}. Run again to resume, or delete it.")
            raise
        finally:
            self.path.unlink(missing_ok=True)

    def _beside(self, ending: str) -> Path:
        return self.target.with_name(f"{self.target.name}.{ending}")

    def _left(self, ending: str) -> list[Path]:
        return sorted(self.target.parent.glob(f"{glob.escape(self.target.name)}.*.{ending}"))

    @property
    def _size(self) -> int:
        return self.path.stat().st_size

    @property
    def _can_resume(self) -> bool:
        return self.has_digest or bool(self.validator)

    def _transfer(self) -> None:
        start = self._size if self._can_resume else 0
        headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
        if start and self.validator:
            headers["If-Range"] = self.validator  # A file that has changed is then sent whole.
        with requests.get(self.url, headers=headers, stream=True, timeout=TIMEOUTS) as response:
            if response.status_code in (
                HTTPStatus.PARTIAL_CONTENT,
                HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE,
            ):
                length = self._resumed_length(response, start)
            else:
                response.raise_for_status()
                self.path.write_bytes(b"")
                self.validator = _validator(response)
                announced = response.headers.get("Content-Length", "")
                length = int(announced) if announced.isdecimal() else 0
            size = f" ({decimal(length - self._size)})" if length else ""
            note(f"Downloading {self.title}{size}")
            with progress_bar() as progress, self.path.open("ab") as file:
                task = progress.add_task(self.title, total=length or None, completed=file.tell())
                for chunk in response.iter_content(CHUNK_BYTES):
                    progress.advance(task, file.write(chunk))
        if self._size < length and "Content-Encoding" not in response.headers:
            raise requests.ConnectionError("Fewer bytes arrived than were announced.")

    def _resumed_length(self, response: requests.Response, start: int) -> int:
        """The whole file's length. If the response is for another range, start again."""
        sent = re.fullmatch(rf"bytes {start}-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if sent is None or (self.validator and _validator(response) not in ("", self.validator)):
            self.path.write_bytes(b"")
            raise requests.ConnectionError("The server sent another part than was asked for.")
        return int(sent[1])


def _validator(response: requests.Response) -> str:
    etag = response.headers.get("ETag", "")
    is_strong = etag.startswith('"')  # If-Range does not accept a weak ETag.
    return etag if is_strong else response.headers.get("Last-Modified", "")


def _diagnose(error: requests.RequestException, was_reachable: bool) -> tuple[str, bool]:
    """The reason to show the user, and whether the error is worth a retry."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status}", status >= 500 or status in (408, 429)
    if isinstance(error, requests.Timeout):
        return "the server did not answer in time", True
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made", was_reachable
    if error.args and isinstance(error.args[0], MaxRetryError):
        # A machine with no network fails at once, and its user should not have to wait.
        return "the server cannot be reached", was_reachable
    return "the transfer broke off", True
