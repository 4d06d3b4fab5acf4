"""How much memory this process has used, and how many like it the machine can hold."""

import os
import sys
from pathlib import Path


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


def affordable_workers() -> int:
    """One for each core, within half of the memory if each grows as large as this process has."""
    from joblib import cpu_count  # It knows a container's limit.

    cores: int = cpu_count()
    if sys.platform == "win32":
        return min(cores, 8)
    megabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e6
    return max(1, min(cores, int(megabytes / 2 / (peak_memory_mb() or 1))))
