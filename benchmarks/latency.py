"""End-to-end latency, from producing a post to consuming its result, at a constant load."""

import json
import time
from contextlib import closing
from threading import Thread

import msgspec
import numpy as np
from kafka import KafkaConsumer, TopicPartition

from benchmarks.harness.kafka import PARTITION_COUNT, LocalCluster
from benchmarks.harness.processes import WORKER_COMMAND
from codeword import SAMPLE_POSTS_PATH, Post

_IDLE_TIMEOUT_SECONDS = 2


def measure_end_to_end_latency(
    cluster: LocalCluster, posts: list[Post], posts_per_second: float
) -> dict[str, float]:
    """Send `posts` to a worker on `cluster` at `posts_per_second`, and return latency percentiles.

    Latency starts at a post's scheduled send time, which avoids coordinated omission.
    """
    input_topic = cluster.create_topic()
    latencies: list[float] = []
    with (
        cluster.start_worker(WORKER_COMMAND, input_topic) as worker,
        closing(cluster.create_producer(linger_ms=2)) as producer,
        closing(KafkaConsumer(bootstrap_servers=cluster.kafka_address)) as consumer,
    ):
        warmup_lines = SAMPLE_POSTS_PATH.read_bytes().splitlines()
        for line in warmup_lines:
            producer.send(input_topic, line)
        list(worker.poll_commits(len(warmup_lines)))
        partitions = [TopicPartition(worker.name, index) for index in range(PARTITION_COUNT)]
        consumer.assign(partitions)
        for partition, end_offset in consumer.end_offsets(partitions).items():
            consumer.seek(partition, end_offset)
        start_time = time.perf_counter()

        def get_scheduled_time(post_index: int) -> float:
            return start_time + post_index / posts_per_second

        def send_posts() -> None:
            for index, post in enumerate(posts):
                time.sleep(max(0, get_scheduled_time(index) - time.perf_counter()))
                producer.send(input_topic, msgspec.json.encode(Post(str(index), post.text)))

        sender_thread = Thread(target=send_posts)
        sender_thread.start()
        last_activity_time = start_time
        while time.perf_counter() - last_activity_time < _IDLE_TIMEOUT_SECONDS:
            records = [record for batch in consumer.poll(100).values() for record in batch]
            now = time.perf_counter()
            post_indices = (int(json.loads(record.value)["id"]) for record in records)
            latencies += (now - get_scheduled_time(index) for index in post_indices)
            if records or sender_thread.is_alive():
                last_activity_time = now
    median_ms, p99_ms = (1000 * np.percentile(latencies, [50, 99])).round(1).tolist()
    return {
        "posts/s": round(posts_per_second),
        "flags": len(latencies),
        "median ms": median_ms,
        "p99 ms": p99_ms,
    }
