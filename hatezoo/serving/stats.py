"""Counting requests, flags, and what goes unscored, which some clients take for a score of 0."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector

from hatezoo.console import note

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)


@contextmanager
def shared_counts() -> Iterator[None]:
    """Make the processes that start in the block count in files, which any `Stats` adds up."""
    with TemporaryDirectory(prefix="hatezoo-metrics-", ignore_cleanup_errors=True) as folder:
        os.environ[_FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER_VARIABLE]


class Stats:
    """The service's counts since it started.

    The routes and causes are its own words, never a caller's, so no post or API key is among them.
    """

    def __init__(self) -> None:
        own = self._registry = prometheus.CollectorRegistry()
        if _FOLDER_VARIABLE in os.environ:
            self._registry = prometheus.CollectorRegistry()
            MultiProcessCollector(self._registry)

        def counter(name: str, meaning: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(name, meaning, labels, "hatezoo", registry=own)

        seconds = prometheus.Histogram(
            "hatezoo_request_duration_seconds",
            "The time from a request's headers to its reply",
            ["route"],
            registry=own,
            buckets=_SECONDS,
        )
        # Finding a series by its labels takes longer than adding to it.
        self._seconds = cache(seconds.labels)
        self._requests = cache(counter("requests", "POST requests", "route", "status").labels)
        self._posts = counter("posts", "Posts scored")
        self._flagged = counter("flagged", "Posts that the model flagged")
        self._abandoned = counter("abandoned", "Requests whose client left before the reply")
        self._unscored = {
            "refused": counter("refused", "Requests that got an error", "cause"),
            "dropped": counter("dropped", "Attributes left out of a reply", "cause"),
        }
        self._own_counts = Counter[tuple[str, str]]()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        """Count a request for scores, however it ended."""
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def count_posts(self, scored: int, flagged: int) -> None:
        """Count the posts of a reply, and those among them that the model flagged."""
        self._posts.inc(scored)
        if flagged:
            self._flagged.inc(flagged)

    def count_refused(self, cause: str) -> None:
        """Count a request that got an error."""
        self._count("refused", cause, "Requests refused")

    def count_dropped(self, cause: str) -> None:
        """Count an attribute that was asked for and left out of a successful reply."""
        self._count("dropped", cause, "Attributes dropped")

    def count_abandoned(self) -> None:
        """Count a request whose client left before the reply."""
        self._abandoned.inc()

    def to_prometheus(self) -> bytes:
        """Every count, as `GET /metrics` gives them."""
        return prometheus.generate_latest(self._registry)

    def to_dict(self) -> dict[str, Any]:
        """What has gone unscored, as `GET /stats` gives it."""
        counts: dict[str, Any] = {"refused": {}, "dropped": {}, "abandoned": 0}
        for sample in (one for metric in self._registry.collect() for one in metric.samples):
            kind = sample.name.removeprefix("hatezoo_").removesuffix("_total")
            if kind in self._unscored:
                counts[kind][sample.labels["cause"]] = int(sample.value)
            elif kind in counts:
                counts[kind] = int(sample.value)
        return counts

    def log_totals(self) -> None:
        """Say what was refused and dropped in all, if anything was."""
        for kind in ("refused", "dropped"):
            if counts := Counter(self.to_dict()[kind]):
                causes = "; ".join(f"{cause}: {count:,}" for cause, count in counts.most_common())
                note(f"In all, {counts.total():,} {kind} ({causes}).")

    def _count(self, kind: str, cause: str, title: str) -> None:
        self._unscored[kind].labels(cause).inc()
        self._own_counts[kind, cause] += 1
        # A worker's 1st, 10th, 100th, ...: a new cause shows at once, and cannot flood the log.
        if str(self._own_counts[kind, cause]).rstrip("0") == "1":
            count = self.to_dict()[kind].get(cause, 1)
            note(f"warning: {title} ({cause}): {count:,} so far. GET /stats has every count.")
