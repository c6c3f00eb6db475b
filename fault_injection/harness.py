"""Run a temporary Kafka broker, Redis server and workers, and inject faults into them."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from kafka import TopicPartition

from codeword_streams.config import WorkerConfig
from codeword_streams.kafka.admin import create_topics
from codeword_streams.kafka.clients import REQUEST_TIMEOUT_MS, KafkaClientFactory
from codeword_streams.kafka.producer import Producer
from codeword_streams.retry import RetryPolicy
from scripts import TaskError
from scripts.services import Server, create_kafka_server, create_redis_server, find_free_port

CLI_PATH = Path(sys.executable).with_name("codeword")
WORKER_CONFIG = WorkerConfig()
_WORKER_COUNT = 2
_PARTITION_COUNT = 6
_TIMEOUT_SECONDS = 180
_SHORT_PAUSE_SECONDS = 3
_LONG_PAUSE_SECONDS = 20  # exceeds the consumer's session timeout


class ClusterHarness:
    """Services and workers on loopback, with their data in `directory`.

    They stop when `exit_stack` closes. `seed` determines each fault's target and downtime.
    """

    def __init__(
        self, directory: Path, exit_stack: ExitStack, worker_options: list[str], seed: int
    ) -> None:
        # Redis must persist every write, or the flag store loses data when it is killed.
        persistence_options = ["--appendonly", "yes", "--appendfsync", "always"]
        self.redis = exit_stack.enter_context(
            create_redis_server(directory, find_free_port(), *persistence_options)
        )
        (kafka_directory := directory / "kafka").mkdir()
        kafka = exit_stack.enter_context(create_kafka_server(kafka_directory, find_free_port()))
        self.client_factory = KafkaClientFactory(
            kafka.address, WORKER_CONFIG.security, RetryPolicy(_TIMEOUT_SECONDS)
        )
        create_topics(self.client_factory, WORKER_CONFIG.topics, _PARTITION_COUNT)
        self.producer = exit_stack.enter_context(closing(Producer(self.client_factory)))
        self._offset_consumer = self.client_factory.create_consumer(WORKER_CONFIG.group)
        exit_stack.callback(self._offset_consumer.close, autocommit=False)
        self._partitions = [
            TopicPartition(WORKER_CONFIG.topics.input, index) for index in range(_PARTITION_COUNT)
        ]

        self.log_path = directory / "workers.log"
        self._log_file = exit_stack.enter_context(self.log_path.open("ab"))
        self._worker_command = [str(CLI_PATH), "run", "--device", "cpu", "--metrics-port", "0"]
        self._worker_command += ["--brokers", kafka.address, "--redis", self.redis.address]
        # The next fault can occur while a worker is still connecting.
        self._worker_command += ["--connect-timeout", str(_TIMEOUT_SECONDS), *worker_options]
        self._workers: list[subprocess.Popen[bytes]] = []
        self._rng = Random(seed)
        exit_stack.callback(self._kill_all_workers)
        for _ in range(_WORKER_COUNT):
            self._start_worker()
        self.fault_injectors: dict[str, Callable[[], None]] = {
            "kill -9": self._kill_and_replace_worker,
            "short pause": lambda: self._pause_worker(_SHORT_PAUSE_SECONDS),
            "long pause": lambda: self._pause_worker(_LONG_PAUSE_SECONDS),
            "join and leave": self._add_and_remove_worker,
            "broker restart": lambda: self._restart_server(kafka),
            "Redis restart": lambda: self._restart_server(self.redis),
        }

    def wait_for_zero_lag(self) -> None:
        """Block until the workers have committed the current end offset of every partition."""
        end_offsets = self.client_factory.call_with_retry(
            "read end offsets",
            lambda: self._offset_consumer.end_offsets(self._partitions, REQUEST_TIMEOUT_MS),
        )
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        for partition in self._partitions:
            while (offset := self._get_committed_offset(partition)) < end_offsets[partition]:
                for worker in self._workers:
                    if (exit_code := worker.poll()) is not None:
                        raise TaskError(f"worker exited unexpectedly with code {exit_code}")
                if time.monotonic() > deadline:
                    raise TaskError(
                        f"partition {partition.partition} must reach offset "
                        f"{end_offsets[partition]} within {_TIMEOUT_SECONDS} s, got {offset}"
                    )
                time.sleep(0.1)

    def _get_committed_offset(self, partition: TopicPartition) -> int:
        offset = self.client_factory.call_with_retry(
            "read committed offsets",
            lambda: self._offset_consumer.committed(partition, timeout_ms=REQUEST_TIMEOUT_MS),
        )
        return offset or 0

    def _start_worker(self) -> None:
        self._workers.append(subprocess.Popen(self._worker_command, stderr=self._log_file))

    def _pop_random_worker(self) -> subprocess.Popen[bytes]:
        return self._workers.pop(self._rng.randrange(len(self._workers)))

    def _kill_and_replace_worker(self) -> None:
        with self._pop_random_worker() as worker:
            worker.kill()
        self._start_worker()

    def _pause_worker(self, duration_seconds: float) -> None:
        worker = self._rng.choice(self._workers)
        worker.send_signal(signal.SIGSTOP)
        time.sleep(duration_seconds)
        worker.send_signal(signal.SIGCONT)

    def _add_and_remove_worker(self) -> None:
        self._start_worker()
        time.sleep(_SHORT_PAUSE_SECONDS)
        with self._pop_random_worker() as worker:
            worker.terminate()

    def _restart_server(self, server: Server) -> None:
        server.stop()
        time.sleep(self._rng.uniform(0, _SHORT_PAUSE_SECONDS))
        server.start()

    def _kill_all_workers(self) -> None:
        for worker in self._workers:
            worker.kill()
            worker.wait()
