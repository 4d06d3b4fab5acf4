"""One download, with a progress bar, tried again only where that can help."""

import time
from collections.abc import Callable
from pathlib import Path

import pooch
import requests
from urllib3.exceptions import MaxRetryError

from hatezoo.console import note, progress_bar

PAUSES = (0.5, 2.0)  # Seconds before the second attempt and the third.
TIMEOUTS = (4, 30)  # Seconds to connect, and to wait for more bytes.


def download(url: str, path: Path, title: str, accept: Callable[[], bool]) -> None:
    """Write `url` to `path` until `accept()` holds, or raise an `OSError` that says why not."""
    note(f"Downloading {title}")
    for pause in (*PAUSES, None):
        try:
            _transfer(url, path, title)
        except requests.RequestException as error:
            reason, may_pass = _diagnose(error)
        else:
            if accept():
                return
            reason, may_pass = "what arrived is not the published file", True
        if pause is None or not may_pass:
            raise OSError(reason)
        note(f"Trying {title} again: {reason}")
        time.sleep(pause)


def _diagnose(error: requests.RequestException) -> tuple[str, bool]:
    """What went wrong, and whether another attempt might go better."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status}", status >= 500 or status in (408, 429)
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made", False
    if error.args and isinstance(error.args[0], MaxRetryError):
        return "the server cannot be reached", False
    return "the transfer broke off", True


def _transfer(url: str, path: Path, title: str) -> None:
    with progress_bar() as progress:
        task = progress.add_task(title, total=None)
        meter = _Meter(lambda total: progress.update(task, total=total, completed=_size(path)))
        downloader = pooch.HTTPDownloader(progressbar=meter, chunk_size=2**18, timeout=TIMEOUTS)
        downloader(url, path, None)
    if _size(path) < meter.total:
        raise requests.ConnectionError("Fewer bytes arrived than were announced.")


def _size(path: Path) -> int:
    return path.stat().st_size


class _Meter:
    """The part of tqdm's interface that pooch drives. It sets `total` to the announced length."""

    def __init__(self, show: Callable[[int | None], None]) -> None:
        self.total = 0
        self._show = show

    def update(self, _count: int = 0) -> None:
        self._show(self.total or None)

    reset = close = update
