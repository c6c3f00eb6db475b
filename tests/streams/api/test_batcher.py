import asyncio

import pytest

from codeword import Post
from codeword_streams.api.batcher import DynamicBatcher
from tests.support.posts import VARIED_TEXTS


class SpyDetector:
    """Records the post ids of each batch, and fails a batch that contains the id "fatal"."""

    def __init__(self, detector):
        self.batches = []
        self._detector = detector

    def scan_posts(self, posts, **options):
        self.batches.append([post.id for post in posts])
        if any(post.id == "fatal" for post in posts):
            raise RuntimeError
        return self._detector.scan_posts(posts, **options)


async def collect_results(batcher, posts, include_literal=False):
    chunks = batcher.scan_posts(posts, include_literal)
    return [result async for chunk in chunks for result in chunk]


def scan_concurrently(detector, *requests):
    async def gather_results():
        batcher = DynamicBatcher(lambda: detector)
        return await asyncio.gather(*(collect_results(batcher, *request) for request in requests))

    return asyncio.run(gather_results())


def test_batcher_merges_concurrent_requests_and_routes_results_back(detector):
    spy = SpyDetector(detector)
    requests = [
        ([Post(str(index), text)], index % 2 == 0) for index, text in enumerate(VARIED_TEXTS[:40])
    ]

    responses = scan_concurrently(spy, *requests)

    assert list(map(len, spy.batches)) == [20, 20]
    assert responses == [
        detector.scan_posts(posts, include_literal=include_literal).results
        for posts, include_literal in requests
    ]


def test_batcher_interleaves_small_request_with_chunks_of_large_request(detector):
    spy = SpyDetector(detector)

    scan_concurrently(spy, ([Post("large", "word " * 30_000)] * 3,), ([Post("small", "")],))

    assert "small" in spy.batches[1]


def test_batcher_continues_after_failed_batch(detector):
    async def scan_after_failure():
        batcher = DynamicBatcher(lambda: SpyDetector(detector))
        with pytest.raises(RuntimeError):
            await collect_results(batcher, [Post("fatal", "")])
        return await collect_results(batcher, [Post("next", "")])

    assert [result.id for result in asyncio.run(scan_after_failure())] == ["next"]
