"""Dynamic batching: merge concurrent requests into batches for one inference thread."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from codeword import Detector, Post, Result

# Large enough for the detector's full throughput, and small enough to bound queueing latency.
_TARGET_BATCH_CHARS = 100_000
_POST_OVERHEAD_CHARS = 100  # the fixed cost of one post, in characters of text


class _ScanJob(NamedTuple):
    posts: Sequence[Post]
    include_literal: bool
    future: asyncio.Future[list[Result]]


class DynamicBatcher:
    """Scores posts on one thread, calling `get_detector` there for each batch."""

    def __init__(self, get_detector: Callable[[], Detector]) -> None:
        self._get_detector = get_detector
        self._executor = ThreadPoolExecutor(1)
        self._pending_jobs: list[_ScanJob] = []
        self._drain_task: asyncio.Task[None] | None = None

    async def scan_posts(
        self, posts: Sequence[Post], include_literal: bool
    ) -> AsyncIterator[list[Result]]:
        """Yield the results of `posts` in chunks, with unflagged candidates if `include_literal`.

        Only one chunk is queued at a time, so a large request does not starve the others.
        """
        for chunk in _split_into_chunks(posts):
            job = _ScanJob(chunk, include_literal, asyncio.get_running_loop().create_future())
            self._pending_jobs.append(job)
            if not self._drain_task or self._drain_task.done():
                self._drain_task = asyncio.create_task(self._drain_queue())
            yield await job.future

    async def _drain_queue(self) -> None:
        """Score the pending jobs. There is no linger: a batch is what arrived during the last."""
        while self._pending_jobs:
            jobs = self._dequeue_batch()
            batch_future = asyncio.wrap_future(self._executor.submit(self._score_batch, jobs))
            await asyncio.wait([batch_future])
            for index, job in enumerate(jobs):
                if job.future.cancelled():
                    continue
                if error := batch_future.exception():
                    job.future.set_exception(error)
                else:
                    job.future.set_result(batch_future.result()[index])

    def _dequeue_batch(self) -> list[_ScanJob]:
        """Dequeue jobs with the same `include_literal` as the oldest, up to the target size."""
        batch: list[_ScanJob] = []
        batch_chars = 0
        jobs, self._pending_jobs = self._pending_jobs, []
        for job in jobs:
            if batch_chars < _TARGET_BATCH_CHARS and job.include_literal == jobs[0].include_literal:
                batch.append(job)
                batch_chars += sum(map(_estimate_cost_chars, job.posts))
            else:
                self._pending_jobs.append(job)
        return batch

    def _score_batch(self, jobs: Sequence[_ScanJob]) -> list[list[Result]]:
        posts = [post for job in jobs for post in job.posts]
        detector = self._get_detector()
        results = iter(detector.scan_posts(posts, include_literal=jobs[0].include_literal).results)
        return [list(islice(results, len(job.posts))) for job in jobs]


def _split_into_chunks(posts: Sequence[Post]) -> Iterator[Sequence[Post]]:
    start = chunk_chars = 0
    for end, post in enumerate(posts, 1):
        chunk_chars += _estimate_cost_chars(post)
        if chunk_chars >= _TARGET_BATCH_CHARS or end == len(posts):
            yield posts[start:end]
            start, chunk_chars = end, 0


def _estimate_cost_chars(post: Post) -> int:
    return len(post.text) + _POST_OVERHEAD_CHARS
