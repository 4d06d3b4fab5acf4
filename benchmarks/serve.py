"""`hatezoo serve` flat out, with one worker and with two."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from math import ceil
from statistics import median
from typing import Any

from benchmarks.serving import CONNECTIONS, Service, encoded_requests, load, running_service
from benchmarks.timing import median_ratio, take_turns, tweets
from hatezoo.console import note
from hatezoo.errors import HatezooError
from hatezoo.reports.tables import markdown_table

_REQUESTS = 1200  # For each second of a pass.


def measure(seconds: float, passes: int) -> dict[str, Any]:
    """Each service's requests a second in each pass."""
    requests, count = encoded_requests(tweets(), perspective=True), ceil(_REQUESTS * seconds)
    note(f"Sending passes of {count:,} requests")
    with ExitStack() as stack:
        services = {
            "one worker": running_service(),
            "`--workers 2`": running_service("--workers", "2"),
        }
        sides = {
            name: partial(_rate, stack.enter_context(service), cycle(requests), count)
            for name, service in services.items()
        }
        return {"requests": count, "rates": take_turns(sides, passes)}


def _rate(service: Service, requests: Iterator[bytes], count: int) -> float:
    figures = asyncio.run(load(service, requests, count, None))
    if figures["errors"]:
        raise HatezooError(f"{figures['errors']:,} requests failed, so the rate means nothing.")
    return figures["rate"]


def tables(result: Mapping[str, Any]) -> dict[str, str]:
    alone = result["rates"]["one worker"]
    rows = [
        [name, round(median(rates)), f"{median_ratio(rates, alone):.2f}×"]
        for name, rates in result["rates"].items()
    ]
    table = markdown_table(["Service", "Requests/s", "Against one worker"], rows)
    method = (
        f"Single tweets over {CONNECTIONS} connections, half of them in Perspective's form, scored "
        f"by the preset. Medians of {result['passes']} "
        f"passes of {result['requests']:,} requests, taken in turns. The client and the service "
        f"share {result['hardware']}."
    )
    return {"benchmark-serve": f"{table}\n\n{method}"}
