"""Read a topic without joining a consumer group."""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from codeword_streams.kafka.clients import REQUEST_TIMEOUT_MS, KafkaClientFactory
from codeword_streams.kafka.workarounds import check_leader_connections

_POLL_TIMEOUT_MS = 1000

type StartOffsetFunction = Callable[[TopicPartition, int], int]
"""Maps a partition and its end offset to the offset to start reading at."""


def tail_topic(
    client_factory: KafkaClientFactory, topic: str, last_count: int | None, follow: bool
) -> Iterator[list[ConsumerRecord]]:
    """Yield batches of the last `last_count` records of each partition of `topic`.

    A `last_count` of None reads every record. With `follow`, wait for new records indefinitely.
    """

    def get_start_offset(partition: TopicPartition, end_offset: int) -> int:
        return 0 if last_count is None else end_offset - last_count

    with closing(client_factory.create_consumer()) as consumer:
        yield from read_to_end(client_factory, consumer, topic, get_start_offset, follow)


def read_to_end(
    client_factory: KafkaClientFactory,
    consumer: KafkaConsumer,
    topic: str,
    get_start_offset: StartOffsetFunction,
    follow: bool = False,
) -> Iterator[list[ConsumerRecord]]:
    """Assign `topic` to `consumer`, and yield batches from `get_start_offset` onward.

    Stop at the end offsets as of the first iteration, unless `follow` is set.
    """
    operation = f"read {topic!r}"
    end_offsets = client_factory.call_with_retry(
        operation, lambda: _assign_and_seek(consumer, topic, get_start_offset)
    )
    while follow or any(
        consumer.position(partition) < end_offset for partition, end_offset in end_offsets.items()
    ):
        records = client_factory.call_with_retry(operation, lambda: _poll_records(consumer))
        yield [
            record
            for record in records
            if follow or record.offset < end_offsets[topic, record.partition]
        ]


def find_offset_at_time(
    consumer: KafkaConsumer, partition: TopicPartition, timestamp: datetime, end_offset: int
) -> int:
    """Return the first offset of `partition` at or after `timestamp`, or else `end_offset`.

    Fetch `end_offset` first, so that a record produced between the two requests is not skipped.
    """
    timestamps_ms = {partition: max(0, round(timestamp.timestamp() * 1000))}
    match = consumer.offsets_for_times(timestamps_ms, REQUEST_TIMEOUT_MS)[partition]
    return match.offset if match else end_offset


def _assign_and_seek(
    consumer: KafkaConsumer, topic: str, get_start_offset: StartOffsetFunction
) -> dict[TopicPartition, int]:
    """Position `consumer` in every partition of `topic`, and return their end offsets."""
    partitions = [TopicPartition(topic, index) for index in consumer.partitions_for_topic(topic)]
    consumer.assign(partitions)
    end_offsets: dict[TopicPartition, int] = consumer.end_offsets(partitions, REQUEST_TIMEOUT_MS)
    for partition, min_offset in consumer.beginning_offsets(partitions, REQUEST_TIMEOUT_MS).items():
        start_offset = get_start_offset(partition, end_offsets[partition])
        consumer.seek(partition, max(min_offset, start_offset))
    return end_offsets


def _poll_records(consumer: KafkaConsumer) -> list[ConsumerRecord]:
    records_by_partition = consumer.poll(_POLL_TIMEOUT_MS)
    if not records_by_partition:
        check_leader_connections(consumer, REQUEST_TIMEOUT_MS)
    return [record for records in records_by_partition.values() for record in records]
