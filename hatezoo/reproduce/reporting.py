"""What the reports of the cross-validated papers share: setups, missing corpora and provenance."""

from collections.abc import Sequence

from hatezoo.reproduce.jobs import Row
from hatezoo.reproduce.requests import QUICK, SAMPLE
from hatezoo.reproduce.store import DONE


def by_setup(rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
    """Each setup's finished rows. Those of a demonstration are a group of their own."""
    groups: dict[tuple[str, bool], list[Row]] = {}
    for row in rows:
        if row["status"] == DONE:
            groups.setdefault((row["setup"], row["corpus"] == SAMPLE), []).append(row)
    return [(setup, own) for (setup, _), own in groups.items()]


def recorded_setup(rows: Sequence[Row]) -> list[Row]:
    """The rows of the fullest setup that is neither quick nor a demonstration, if there is one."""
    recorded = [
        own
        for setup, own in by_setup(rows)
        if not (own[0]["corpus"] == SAMPLE or setup.startswith(QUICK))
    ]
    return max(reversed(recorded), key=lambda own: sum("network" in row for row in own), default=[])


def missing_corpora(rows: Sequence[Row]) -> str:
    """A list of the corpora that have no result, and how to supply each."""
    done = {row["corpus"] for row in rows if row["status"] == DONE}
    reasons = {row["corpus"]: row["reason"] for row in rows if row["corpus"] not in done}
    return "\n".join(f"- {corpus}: not run. {reason}" for corpus, reason in reasons.items())


def run_record(rows: Sequence[Row]) -> str:
    """How, where and for how long these rows were run."""
    timed = [row for row in rows if "seconds" in row]

    def distinct(column: str) -> str:
        return "; ".join(dict.fromkeys(str(row[column]) for row in timed))

    minutes = sum(row["seconds"] for row in timed) / 60
    peak = max(row.get("peak_memory_mb", 0) for row in timed)
    return (
        f"Protocol: {distinct('protocol')} ({distinct('setup')}). It took {minutes:.0f} min"
        f"{f' and at most {peak:,} MB' if peak else ''} on {distinct('hardware')}, "
        f"with {distinct('versions')}."
    )
