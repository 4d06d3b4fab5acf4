"""The cores and the memory that this process may use, which a container can limit."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")


def usable_cores() -> int:
    """The cores that the machine, the process's affinity and a container's quota all allow."""
    from joblib import cpu_count

    return cpu_count()


def thread_limit() -> int:
    """The usable cores if they are rationed, which ONNX Runtime and TensorFlow miss; else 0."""
    # joblib takes a tenth of a cold start to import, so it is asked only under a quota.
    if _cgroup_limit("cpu.max", "cpu/cpu.cfs_quota_us"):
        return usable_cores()
    if sys.platform == "linux" and (cores := len(os.sched_getaffinity(0))) != os.cpu_count():
        return cores
    return 0


def limit_threads(count: int) -> None:
    """Hold BLAS and OpenMP to `count` threads, and TensorFlow too if it has run nothing yet."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(count)  # For the libraries that are loaded. The others read the variables.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))


def follow_cpu_limit() -> None:
    """Start no more threads than there are usable cores, unless the user has chosen a number."""
    if not any(name in os.environ for name in _THREAD_VARIABLES) and (count := thread_limit()):
        limit_threads(count)


def affordable_workers() -> int:
    """One for each core, within half of the memory if each grows as large as this process has."""
    if sys.platform == "win32":
        return min(usable_cores(), 8)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = min(memory, _cgroup_limit("memory.max", "memory/memory.limit_in_bytes") or memory)
    return max(1, min(usable_cores(), int(memory / 1e6 / 2 / (peak_memory_mb() or 1))))


def peak_memory_mb() -> int | None:
    """The most memory that this process has held. Windows does not say."""
    if sys.platform == "win32":
        return None
    if sys.platform == "linux":  # There `getrusage` starts a child at its parent's peak.
        status = Path("/proc/self/status").read_bytes()
        return round(int(status.partition(b"VmHWM:")[2].split()[0]) * 1024 / 1e6)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def _cgroup_limit(*names: str) -> int | None:
    """The number in the file of cgroup v2 or v1. They write "max" and -1 for no limit."""
    for name in names:
        with suppress(OSError):
            limit = (_CGROUP / name).read_bytes().partition(b" ")[0].strip()
            return int(limit) if limit.isdigit() else None
    return None
