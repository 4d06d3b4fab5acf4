"""Where a row's numbers came from: corpus, vectors, libraries and machine. Never a path."""

import os
import platform
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.preprocessing.vectors import VectorSource, choose_vectors
from hatezoo.reproduce.jobs import digest
from hatezoo.version import __version__

_LIBRARIES = ("tensorflow", "tensorflow-cpu", "keras", "numpy", "scikit-learn")


def available_corpora(names: Iterable[str], *, strict: bool) -> dict[str, Corpus]:
    """Those of the corpora that can be had. With `strict`, a missing one is an error."""
    corpora = {}
    for name in names:
        try:
            corpora[name] = load_corpus(name)
        except UnavailableError:
            if strict:
                raise
    return corpora


def how_to_supply(corpus: str) -> str:
    """The reason to record for a corpus that is missing."""
    info = CORPORA[corpus]
    if not info.files:
        return f"The {corpus} corpus is not here. {info.how_to_obtain}"
    files = ", ".join(remote.name for remote in info.files)
    return (
        f"The {corpus} corpus could not be downloaded. Run again with a network and without "
        f"HATEZOO_OFFLINE, or put {files} in HATEZOO_DATA or the cache."
    )


def corpus_digest(corpus: Corpus) -> str:
    """Changes when any post, label or official split does."""
    return digest([corpus.texts, corpus.labels, corpus.splits])


def settle_vectors(requested: str, *, default: str, strict: bool) -> tuple[VectorSource, str]:
    """The vectors for a whole run, and the config value that gives a job these and no others."""
    source = choose_vectors(requested, default=default, strict=strict)
    if strict and source.stands_in_for:
        raise HatezooError(
            f"{source.name} is a stand-in for {default}. Use the paper's vectors, or drop --strict."
        )
    return source, source.name if requested == "auto" else requested


def labelled(name: str, stands_in_for: str | None) -> str:
    """A resource as rows and reports name it."""
    return f"{name} (stand-in for {stands_in_for})" if stands_in_for else name


def versions() -> str:
    """hatezoo's release, and those of the libraries that do the arithmetic."""
    found = [f"hatezoo {__version__}", f"python {platform.python_version()}"]
    for library in _LIBRARIES:
        if installed := next(iter(metadata.distributions(name=library)), None):
            found.append(f"{library} {installed.version}")
    return ", ".join(found)


def hardware() -> str:
    """The processor, the cores that this process may use, and any GPU that TensorFlow has."""
    cpuinfo = Path("/proc/cpuinfo")
    listing = cpuinfo.read_text(encoding="utf-8") if cpuinfo.exists() else ""
    model = re.search(r"^model name\s*: (.+)", listing, re.MULTILINE)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parts = [model[1] if model else platform.machine(), f"{cores} cores"]
    if tf := sys.modules.get("tensorflow"):
        for gpu in tf.config.list_physical_devices("GPU"):
            parts.append(tf.config.experimental.get_device_details(gpu).get("device_name", "GPU"))
    return ", ".join(parts)


def peak_memory_mb() -> int | None:
    """The most memory that this process has held. Windows does not say."""
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)
