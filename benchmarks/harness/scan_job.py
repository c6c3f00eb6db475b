"""Scan a file of posts with the library, as a job for `measure_parallel_throughput`."""

import os
from collections.abc import Callable
from itertools import batched
from pathlib import Path

from codeword import Detector, Post, read_posts


def load_posts(path: Path) -> list[Post]:
    """Return the valid posts in `path`, skipping rejected records."""
    return [record for record in read_posts(path) if isinstance(record, Post)]


def prepare_scan_job(
    load_detector: Callable[[], Detector],
    posts_path: Path,
    *,
    batch_size: int,
    count_sentences: bool = False,
    core: int | None = None,
) -> Callable[[], int]:
    """Pin this process to `core`, and return a function that scans `posts_path` by `batch_size`.

    That function returns the number of posts, or of candidates with `count_sentences`. Each
    process scans the file once, so its caches are cold.
    """
    if core is not None:
        os.sched_setaffinity(0, [core])
    detector, posts = load_detector(), load_posts(posts_path)

    def scan_batches() -> int:
        batches = batched(posts, batch_size)
        sentence_count = sum(detector.scan_posts(batch).candidate_count for batch in batches)
        return sentence_count if count_sentences else len(posts)

    return scan_batches
