"""Determine how many CPUs this process can use."""

import math
import os
from pathlib import Path

_CGROUP_ROOT = Path("/sys/fs/cgroup")


def get_available_cpu_count(cgroup_root: Path = _CGROUP_ROOT) -> int:
    """Return the CPU count, capped by the quota under `cgroup_root`, which Python ignores."""
    cpu_count: int = getattr(os, "process_cpu_count", os.cpu_count)() or 1
    for file_names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            contents = " ".join((cgroup_root / name).read_text() for name in file_names)
            quota, period = map(int, contents.split())
        except (OSError, ValueError):  # the other cgroup version, or the quota is "max"
            continue
        if quota > 0:
            # Rounded down, since exceeding the quota throttles all threads together.
            return max(1, min(cpu_count, math.floor(quota / period)))
    return cpu_count
