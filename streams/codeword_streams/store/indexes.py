"""Secondary indexes of flagged posts: Redis sorted sets of post keys, scored by expiry time."""

import time
from collections import defaultdict
from collections.abc import Iterable

from redis.client import Pipeline

from codeword_streams.store.change import Change

RECORD_INDEX_PREFIX = b"codeword:record:"
"""Followed by a Kafka key. A tombstone has only that key to identify the posts that it deletes."""
LATEST_INDEX_SIZE = 1000

_LATEST_INDEX_PREFIX = "codeword:latest:"
_SCORE_STEP_SECONDS = 1e-6  # preserves the order of the changes within a batch


def get_latest_index_key(category: str | None = None, source: str | None = None) -> str:
    """Return the key of the latest-posts index of `source`, or else `category`, or else all."""
    return _LATEST_INDEX_PREFIX + (
        f"source:{source}" if source else f"category:{category}" if category else "all"
    )


def queue_index_updates(pipeline: Pipeline, changes: Iterable[Change], ttl_seconds: int) -> None:
    """Queue commands on `pipeline` that index the flagged posts in `changes` for `ttl_seconds`."""
    now = time.time()
    latest_indexes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    record_indexes: defaultdict[bytes, dict[str, float]] = defaultdict(dict)
    for index, (post_key, record_key, _, result, _) in enumerate(changes):
        if not result.flags:
            continue
        expiry_time = now + ttl_seconds + index * _SCORE_STEP_SECONDS
        latest_indexes[get_latest_index_key()][post_key] = expiry_time
        latest_indexes[get_latest_index_key(source=result.source)][post_key] = expiry_time
        for flag in result.flags:
            latest_indexes[get_latest_index_key(flag.category)][post_key] = expiry_time
        if record_key:
            record_indexes[RECORD_INDEX_PREFIX + record_key][post_key] = expiry_time

    def queue_update(index_key: str | bytes, members: dict[str, float]) -> None:
        pipeline.zadd(index_key, members)
        pipeline.zremrangebyscore(index_key, "-inf", now)
        pipeline.expire(index_key, ttl_seconds)

    for latest_index_key, members in latest_indexes.items():
        queue_update(latest_index_key, members)
        pipeline.zremrangebyrank(latest_index_key, 0, -LATEST_INDEX_SIZE - 1)
    for record_index_key, members in record_indexes.items():
        queue_update(record_index_key, members)
