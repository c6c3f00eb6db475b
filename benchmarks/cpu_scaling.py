"""Multi-core scaling of matrix multiplication, as a reference for the library's scaling.

Two virtual cores may share one physical core, so the speedup can be far below 2.
"""

import os
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness.parallel import measure_parallel_throughput
from benchmarks.harness.processes import AVAILABLE_CORES

_MATMUL_COUNT = 3000


def measure_matmul_throughput(core_count: int) -> float:
    """Return matrix multiplications per second, with a process on each of `core_count` cores."""
    # Each child inherits this process's CPU affinity, from which numpy sizes its thread pool.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    cores = AVAILABLE_CORES[-core_count:]
    return measure_parallel_throughput([partial(_prepare_job, core) for core in cores])


def _prepare_job(core: int) -> Callable[[], int]:
    os.sched_setaffinity(0, [core])
    matrix = np.random.default_rng(0).random((384, 384), np.float32)
    return lambda: sum((matrix @ matrix).size > 0 for _ in range(_MATMUL_COUNT))
