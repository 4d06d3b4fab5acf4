"""Running functions in other processes, on this machine or on a Ray cluster."""

from hatezoo.parallel.cluster import Cluster, connect
from hatezoo.parallel.processes import Task, WorkerDied, map_in_processes, run_in_new_process
from hatezoo.parallel.resources import (
    affordable_workers,
    follow_cpu_limit,
    peak_memory_mb,
    thread_limit,
    usable_cores,
)

__all__ = [
    "Cluster",
    "Task",
    "WorkerDied",
    "affordable_workers",
    "connect",
    "follow_cpu_limit",
    "map_in_processes",
    "peak_memory_mb",
    "run_in_new_process",
    "thread_limit",
    "usable_cores",
]
