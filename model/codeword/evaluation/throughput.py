"""Measure a detector's throughput and single-post latency on a sample of posts."""

import sys
import time
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from codeword.detector import Detector
from codeword.errors import InputError
from codeword.posts import Post
from codeword.progress import ProgressCallback, ignore_progress

_MAX_LATENCY_SAMPLES = 1000
_POSTS_PER_LATENCY_SAMPLE = 20


class ThroughputReport(msgspec.Struct, frozen=True):
    """The return value of `measure_throughput`. `codeword bench` prints it as JSON."""

    device: str
    post_count: int = msgspec.field(name="posts")
    seconds: float
    posts_per_second: float
    candidates_per_post: float
    encoded_fraction: float = msgspec.field(name="encoded_share")
    """The fraction of the candidates that the gate routed to the encoder."""
    flagged_fraction: float = msgspec.field(name="flagged_share")
    """The fraction of the posts that have a flag."""
    single_post_median_ms: float
    single_post_p99_ms: float
    peak_memory_mb: int


def measure_throughput(
    detector: Detector,
    batches: Iterable[Sequence[Post]],
    max_seconds: float,
    progress: ProgressCallback = ignore_progress,
) -> ThroughputReport:
    """Time `detector` on `batches` until they end or scanning has taken `max_seconds`.

    Some posts of each batch are scanned individually, to measure latency. Each post is scanned only
    once, so that no cache has seen it. Reading the posts is not timed.
    """
    post_count = candidate_count = flagged_post_count = 0
    batch_seconds, initial_encoded_count = 0.0, detector.encoded_count
    latencies_seconds: list[float] = []

    def time_scan(posts: Sequence[Post]) -> float:
        nonlocal candidate_count, flagged_post_count
        start_time = time.perf_counter()
        output = detector.scan_posts(posts)
        elapsed_seconds = time.perf_counter() - start_time
        candidate_count += output.candidate_count
        flagged_post_count += sum(bool(result.flags) for result in output.results)
        return elapsed_seconds

    for batch in filter(None, batches):
        sample_count = max(len(batch) // _POSTS_PER_LATENCY_SAMPLE, not latencies_seconds)
        sample_count = min(sample_count, _MAX_LATENCY_SAMPLES - len(latencies_seconds))
        latencies_seconds += [time_scan([post]) for post in batch[:sample_count]]
        batch_seconds += time_scan(batch[sample_count:])
        post_count += len(batch)
        progress("Timing posts", post_count, None)
        if batch_seconds + sum(latencies_seconds) >= max_seconds:
            break
    if post_count <= len(latencies_seconds):
        raise InputError(f"timing requires at least 2 posts, got {post_count}")
    median_seconds, p99_seconds = np.percentile(latencies_seconds, [50, 99]).tolist()
    encoded_count = detector.encoded_count - initial_encoded_count
    return ThroughputReport(
        device=detector.device_note,
        post_count=post_count,
        seconds=round(batch_seconds + sum(latencies_seconds), 3),
        posts_per_second=round((post_count - len(latencies_seconds)) / batch_seconds, 1),
        candidates_per_post=round(candidate_count / post_count, 3),
        encoded_fraction=round(encoded_count / max(candidate_count, 1), 3),
        flagged_fraction=round(flagged_post_count / post_count, 4),
        single_post_median_ms=round(1000 * median_seconds, 3),
        single_post_p99_ms=round(1000 * p99_seconds, 3),
        peak_memory_mb=_get_peak_memory_mb(),
    )


def _get_peak_memory_mb() -> int:
    import resource  # unavailable on Windows, where the rest of this package works

    max_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return max_rss // (2**20 if sys.platform == "darwin" else 2**10)
