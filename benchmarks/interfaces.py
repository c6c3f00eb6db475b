"""Throughput and latency of the library and of `codeword scan`, on the benchmark core."""

import os
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from benchmarks.harness.parallel import measure_parallel_throughput
from benchmarks.harness.processes import (
    AVAILABLE_CORES,
    BENCHMARK_CORE,
    CLI_PATH,
    pin_to_benchmark_core,
)
from benchmarks.harness.scan_job import load_posts, prepare_scan_job
from codeword import Detector

_BATCH_SIZE = 1000


def measure_library_throughput(
    posts_path: Path, lexicon_path: Path | None = None, core_count: int = 1
) -> float:
    """Return the posts per second on `posts_path`, with a process on each of `core_count` cores."""
    load_detector = partial(Detector.load, device="cpu", lexicon=lexicon_path)
    job = partial(prepare_scan_job, load_detector, posts_path, batch_size=_BATCH_SIZE)
    cores = AVAILABLE_CORES[-core_count:]
    return measure_parallel_throughput([partial(job, core=core) for core in cores])


def measure_scan_seconds(
    posts_path: Path, lexicon_path: Path | None = None, use_stdin: bool = False
) -> float:
    """Return the wall-clock time of `codeword scan` on `posts_path`, including startup."""
    options = ["--lexicon", str(lexicon_path)] if lexicon_path else []
    command = pin_to_benchmark_core(
        [CLI_PATH, "scan", "--device", "cpu", *options, "-" if use_stdin else posts_path]
    )
    stdin_bytes = posts_path.read_bytes() if use_stdin else b""
    start_time = time.perf_counter()
    subprocess.run(command, input=stdin_bytes, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start_time


def measure_library_latency_ms(posts_path: Path) -> dict[str, float]:
    """Return the median latency of the posts in `posts_path`, grouped by the stage they reach."""
    original_affinity = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [BENCHMARK_CORE])
    detector = Detector.load(device="cpu")
    latencies: dict[str, list[float]] = {"all": [], "matched": [], "encoded": []}
    for post in load_posts(posts_path):
        previous_encoded_count, start_time = detector.encoded_count, time.perf_counter()
        candidate_count = detector.scan_posts([post]).candidate_count
        elapsed_ms = 1000 * (time.perf_counter() - start_time)
        latencies["all"].append(elapsed_ms)
        if candidate_count:
            latencies["matched"].append(elapsed_ms)
        if detector.encoded_count > previous_encoded_count:
            latencies["encoded"].append(elapsed_ms)
    os.sched_setaffinity(0, original_affinity)
    return {
        stage: round(statistics.median(values), 3) for stage, values in latencies.items() if values
    }
