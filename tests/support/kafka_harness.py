"""Topics, a consumer group and worker processes that are private to one test."""

import json
import subprocess
from contextlib import closing
from functools import cache
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from scripts import CACHE_DIRECTORY
from scripts.environments import TRENDS_LOCK, prepare_environment
from tests.support.cli import CLI_PATH, parse_jsonl, run_cli
from tests.support.polling import TIMEOUT_SECONDS, wait_until


class BackgroundProcess:
    """A long-running command whose standard error is written to `log`."""

    def __init__(self, command, log, **streams):
        self.log_path = log
        with log.open("w") as output:
            self.process = subprocess.Popen(list(map(str, command)), stderr=output, **streams)

    def read_events(self, name):
        assert self.process.poll() is None, self.log_path.read_text()
        complete_lines = self.log_path.read_text().rpartition("\n")[0]
        return [line for line in parse_jsonl(complete_lines) if line["event"] == name]

    @property
    def port(self):
        [event, *_] = wait_until(lambda: self.read_events("scoring") or self.read_events("started"))
        return event.get("metrics_port") or event["port"]

    def get(self, path):
        try:
            response = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.port}{path}")
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def get_probe_statuses(self):
        return self.get("/healthz")[0], self.get("/readyz")[0]

    def get_metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = (sample for family in families for sample in family.samples)
        return next(
            (sample.value for sample in samples if (sample.name, sample.labels) == (name, labels)),
            None,
        )

    def stop(self):
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)


@cache
def _prepare_trends_environment():
    return prepare_environment(CACHE_DIRECTORY / "trends", TRENDS_LOCK)


class KafkaHarness:
    def __init__(self, kafka, redis, log_directory):
        self.group = uuid4().hex
        self.input_topic, self.output_topic, self.dead_letter_topic = (
            f"{self.group}.{suffix}" for suffix in ("in", "out", "dead")
        )
        self.trends_topic = f"{self.group}.trends"
        self.options = ["--brokers", kafka.address, "--input-topic", self.input_topic]
        self.options += [
            "--output-topic",
            self.output_topic,
            "--dead-letter-topic",
            self.dead_letter_topic,
        ]
        self.worker_options = [*self.options, "--redis", f"redis://{redis.address}"]
        self.worker_options += ["--group", self.group, "--metrics-port", 0, "--device", "cpu"]
        self.redis = Redis("127.0.0.1", redis.port)
        self.redis.flushall()
        self._client_options = {"bootstrap_servers": kafka.address, "reconnect_backoff_max_ms": 500}
        self._admin = KafkaAdminClient(**self._client_options)
        self._log_directory = log_directory
        self._processes = []

    def create_topics(self, partition_count=1, max_bytes=None):
        configs = {
            topic: {"max.message.bytes": str(size)} for topic, size in (max_bytes or {}).items()
        }
        topic_options = {
            topic: {"num_partitions": partition_count, "configs": configs.get(topic, {})}
            for topic in (self.input_topic, self.output_topic, self.dead_letter_topic, *configs)
        }
        self._admin.create_topics(topic_options, wait_for_metadata=True)

    def add_partitions(self, topic, partition_count):
        self._admin.create_partitions({topic: partition_count})

    def delete_topic(self, topic):
        self._admin.delete_topics([topic])

    def switch_group(self):
        self.group = uuid4().hex
        self.worker_options += ["--group", self.group]

    def run_command(self, *arguments, **kwargs):
        return run_cli(*arguments, *self.options, **kwargs)

    def start_worker(self, *arguments, program=(CLI_PATH,)):
        return self.start(*program, "run", *self.worker_options, *arguments)

    def start_trends(self, *arguments):
        """Start `codeword trends` in its own environment, as Faust conflicts with transformers."""
        program = _prepare_trends_environment() / "codeword"
        trends_options = [
            "--trends-topic",
            self.trends_topic,
            "--trends-group",
            f"{self.group}-trends",
        ]
        return self.start(
            program, "trends", *self.options, *trends_options, "--trends-port", 0, *arguments
        )

    def start(self, *command, **streams):
        log = self._log_directory / f"worker-{len(self._processes)}.log"
        self._processes.append(BackgroundProcess(command, log, **streams))
        return self._processes[-1]

    def produce(self, *values, key=None, compression=None, topic=None, **kwargs):
        with closing(
            KafkaProducer(compression_type=compression, **self._client_options)
        ) as producer:
            encoded = (
                json.dumps(value).encode() if isinstance(value, dict) else value for value in values
            )
            futures = [
                producer.send(topic or self.input_topic, value, key, **kwargs) for value in encoded
            ]
            for future in futures:
                future.get(TIMEOUT_SECONDS)

    def count_committed(self, group=None, topic=None):
        """Return the sum of the offsets that `group` has committed for `topic`."""
        with closing(
            KafkaConsumer(group_id=group or self.group, **self._client_options)
        ) as consumer:
            partitions = self._list_partitions(consumer, topic or self.input_topic)
            return sum(consumer.committed(partition) or 0 for partition in partitions)

    def wait_until_committed(self, count):
        wait_until(lambda: self.count_committed() == count)

    def read_topic(self, topic):
        options = {"fetch_max_wait_ms": 20, "isolation_level": "read_committed"}
        with closing(KafkaConsumer(**options, **self._client_options)) as consumer:
            partitions = self._list_partitions(consumer, topic)
            end_offsets, records = consumer.end_offsets(partitions), []
            consumer.assign(partitions)
            for partition in partitions:
                consumer.seek(partition, 0)
            while any(consumer.position(partition) < end for partition, end in end_offsets.items()):
                records += [record for batch in consumer.poll(200).values() for record in batch]
        return records

    def read_results(self):
        return [
            (record.key.decode(), json.loads(record.value))
            for record in self.read_topic(self.output_topic)
        ]

    def read_stored_results(self):
        return {
            key.decode().removeprefix("codeword:post:"): json.loads(self.redis.get(key))
            for key in self.redis.scan_iter("codeword:post:*")
        }

    def close(self):
        for background in self._processes:
            background.process.kill()
            background.process.wait()
        self._admin.close()
        self.redis.close()

    @staticmethod
    def _list_partitions(consumer, topic):
        return [TopicPartition(topic, index) for index in consumer.partitions_for_topic(topic)]
