"""Compare the output topics and Redis with the output of `scan` for the same posts."""

import json
import subprocess
from collections import Counter
from collections.abc import Mapping
from itertools import batched
from pathlib import Path

from kafka.consumer.fetcher import ConsumerRecord
from redis import Redis

from codeword import Post
from codeword_streams.kafka.topic_reader import tail_topic
from fault_injection.harness import CLI_PATH, WORKER_CONFIG, ClusterHarness
from fault_injection.workload import Workload
from scripts.services import HOST

type ResultsByKey = Mapping[bytes, bytes]


def verify_outputs(harness: ClusterHarness, workload: Workload, directory: Path) -> dict[str, int]:
    """Count the lost, incorrect and duplicate outputs that `harness` holds for `workload`.

    The expected results come from scanning the final posts, which are written to `directory`.
    """
    posts_path = directory / "posts.jsonl"
    workload.write_final_posts(posts_path)
    lines = subprocess.check_output([CLI_PATH, "scan", "--device", "cpu", posts_path]).splitlines()
    expected = {Post(json.loads(line)["id"], "").key.encode(): line for line in lines}

    result_records, dlq_records = (
        _read_topic(harness, topic) for topic in WORKER_CONFIG.topics.names[1:]
    )
    latest_values = {record.key: record.value for record in result_records}
    topic_results = {
        key: value for key, value in latest_values.items() if json.loads(value)["flags"]
    }
    dlq_values = {record.value for record in dlq_records}
    lost_count = len(workload.malformed_values - dlq_values)
    incorrect_count = len(dlq_values - workload.malformed_values)
    for actual in (topic_results, _read_stored_results(harness)):
        lost_count += len(expected.keys() - actual.keys())
        incorrect_count += sum(expected.get(key) != value for key, value in actual.items())
    # The headers identify the input record that a result or a dead letter came from.
    delivery_counts = Counter(
        (record.key, *record.headers) for record in result_records + dlq_records
    )
    return {
        "flagged posts": len(expected),
        "retractions": sum(not json.loads(record.value)["flags"] for record in result_records),
        "dead letters": len(dlq_values),
        "lost": lost_count,
        "incorrect": incorrect_count,
        "duplicates": delivery_counts.total() - len(delivery_counts),
    }


def _read_topic(harness: ClusterHarness, topic: str) -> list[ConsumerRecord]:
    batches = tail_topic(harness.client_factory, topic, None, False)
    return [record for batch in batches for record in batch]


def _read_stored_results(harness: ClusterHarness) -> ResultsByKey:
    prefix, results = b"codeword:post:", {}
    with Redis(HOST, harness.redis.port) as redis:
        for keys in batched(redis.scan_iter(prefix + b"*", count=1000), 1000, strict=False):
            for key, value in zip(keys, redis.mget(keys), strict=True):
                assert isinstance(value, bytes)
                results[key.removeprefix(prefix)] = value
    return results
