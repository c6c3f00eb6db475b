"""Build Kafka records and results without a broker or a model."""

import json

from kafka.consumer.fetcher import ConsumerRecord

from codeword import Flag, Result

TIMESTAMP_MS = 1_700_000_000_000


def build_record(value, key=None, **overrides):
    fields = dict.fromkeys(ConsumerRecord._fields) | {
        "topic": "posts",
        "partition": 0,
        "offset": 0,
        "timestamp": TIMESTAMP_MS,
        "key": key,
        "value": json.dumps(value).encode() if isinstance(value, dict) else value,
        "headers": [],
    }
    return ConsumerRecord(**fields | overrides)


def build_result(post, categories=()):
    """Return a result for `post` with one flag in each of `categories`."""
    flags = tuple(
        Flag(0, 3, "ice", "ice", category, None, 0.9, True, (), post.text)
        for category in categories
    )
    return Result(
        id=post.id,
        source=post.source,
        created_at=post.created_at,
        model="model",
        lexicon="lexicon",
        flags_omitted=0,
        flags=flags,
    )
