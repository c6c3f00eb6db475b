"""Run workers against a local Kafka and Redis, and track their progress by committed offsets."""

import subprocess
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError
from redis import Redis

from benchmarks.harness.processes import Command, start_pinned_process
from scripts import TaskError
from scripts.services import HOST, Server, create_kafka_server, create_redis_server, find_free_port

PARTITION_COUNT = 6
_POLL_INTERVAL_SECONDS = 0.05
_STALL_TIMEOUT_SECONDS = 180


class PopulatedTopic(NamedTuple):
    """An input topic and the number of posts in it."""

    name: str
    post_count: int


class CommitSample(NamedTuple):
    """The sum of a consumer group's committed offsets at one time."""

    post_count: int
    timestamp: float


@dataclass(frozen=True)
class WorkerProcess:
    """A running worker. `name` is both its consumer group and its output topic."""

    name: str
    process: subprocess.Popen[bytes]
    admin_client: Any

    def poll_commits(self, post_count: int) -> Iterator[CommitSample]:
        """Yield each increase of the committed offsets, until their sum reaches `post_count`."""
        previous = CommitSample(0, time.perf_counter())
        while previous.post_count < post_count:
            time.sleep(_POLL_INTERVAL_SECONDS)
            current = CommitSample(self._count_committed(), time.perf_counter())
            if current.post_count > previous.post_count:
                yield (previous := current)
            elif (exit_code := self.process.poll()) is not None:
                raise TaskError(
                    f"worker exited with code {exit_code} "
                    f"after {previous.post_count} of {post_count} posts"
                )
            elif current.timestamp - previous.timestamp > _STALL_TIMEOUT_SECONDS:
                raise TaskError(
                    f"worker committed no offset for {_STALL_TIMEOUT_SECONDS} s "
                    f"after {previous.post_count} of {post_count} posts"
                )

    def _count_committed(self) -> int:
        try:
            offsets = self.admin_client.list_group_offsets(self.name)[self.name]
        except KafkaError:  # a new broker has no group coordinator yet
            return 0
        return sum(max(0, committed.offset) for committed in offsets.values())


class LocalCluster:
    """A running Kafka broker and Redis server for workers to be measured against."""

    def __init__(self, kafka: Server, redis: Server) -> None:
        self.kafka_address = kafka.address
        self._redis = redis
        self._admin_client = KafkaAdminClient(bootstrap_servers=self.kafka_address)

    def create_topic(self) -> str:
        """Create an empty topic, and return its random name."""
        name = uuid4().hex
        topics = {name: {"num_partitions": PARTITION_COUNT}}
        self._admin_client.create_topics(topics, wait_for_metadata=True)
        return name

    def create_populated_topic(self, posts_path: Path) -> PopulatedTopic:
        """Create a topic with the lines of `posts_path`, partitioned round-robin."""
        name, lines = self.create_topic(), posts_path.read_bytes().splitlines()
        with closing(self.create_producer(batch_size=2**17, linger_ms=50)) as producer:
            for line, partition in zip(lines, cycle(range(PARTITION_COUNT))):
                producer.send(name, line, partition=partition)
            producer.flush()
        return PopulatedTopic(name, len(lines))

    def create_producer(self, **config: object) -> Any:
        """Return a `KafkaProducer` for the broker, with the options in `config`."""
        return KafkaProducer(bootstrap_servers=self.kafka_address, **config)

    @contextmanager
    def start_worker(self, command: Command, input_topic: str) -> Generator[WorkerProcess]:
        """Flush Redis, and run `command` on `input_topic` with a new group and output topic."""
        with Redis(HOST, self._redis.port) as redis:
            redis.flushall()
        name = self.create_topic()
        options = ["--brokers", self.kafka_address, "--redis", f"redis://{self._redis.address}/0"]
        options += ["--input-topic", input_topic, "--output-topic", name, "--group", name]
        with start_pinned_process([*command, *options]) as process:
            yield WorkerProcess(name, process, self._admin_client)

    def measure_worker_throughput(
        self, command: Command, topic: PopulatedTopic, max_seconds: float = 120
    ) -> float:
        """Return the posts per second of the worker `command` on `topic`.

        The interval starts at the first commit, which excludes startup. It ends at the last
        commit, or at the first one after `max_seconds`.
        """
        with self.start_worker(command, topic.name) as worker:
            commits = worker.poll_commits(topic.post_count)
            first = last = next(commits)
            for last in commits:
                if last.timestamp - first.timestamp > max_seconds:
                    break
        if last is first:
            raise TaskError(
                f"throughput requires at least 2 commits, got 1 for {topic.post_count} posts; "
                "pass a larger input file"
            )
        return (last.post_count - first.post_count) / (last.timestamp - first.timestamp)

    def close(self) -> None:
        """Close the admin client."""
        self._admin_client.close()


@contextmanager
def start_local_cluster(data_directory: Path) -> Generator[LocalCluster]:
    """Run Kafka and Redis on free loopback ports, with their data in `data_directory`."""
    (kafka_directory := data_directory / "kafka").mkdir()
    with (
        create_redis_server(data_directory, find_free_port()) as redis,
        create_kafka_server(kafka_directory, find_free_port()) as kafka,
        closing(LocalCluster(kafka, redis)) as cluster,
    ):
        yield cluster
