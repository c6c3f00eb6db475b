"""Read dead letters, and replay them to the input topic."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from codeword_streams.config import TopicConfig
from codeword_streams.kafka.clients import REQUEST_TIMEOUT_MS, KafkaClientFactory
from codeword_streams.kafka.producer import Producer
from codeword_streams.kafka.serialization import (
    build_replay_message,
    format_record_id,
    parse_dlq_headers,
)
from codeword_streams.kafka.topic_reader import read_to_end

type Repairs = Mapping[str, bytes | None]
"""Replacement values by the record id of a dead letter. None drops the dead letter."""


class ReplayResult(NamedTuple):
    """The result of replaying one batch, with a message for each dead letter that failed."""

    sent_count: int
    failures: list[str]


class DeadLetterQueue:
    """The dead-letter topic. The offsets of the group `<group>.replayed` track replay progress."""

    def __init__(self, client_factory: KafkaClientFactory, topics: TopicConfig, group: str) -> None:
        self._client_factory = client_factory
        self._topics = topics
        self._consumer = client_factory.create_consumer(f"{group}.replayed")

    def read_batches(self, include_replayed: bool) -> Iterator[list[ConsumerRecord]]:
        """Yield the dead letters not yet replayed, or all of them with `include_replayed`.

        Reading stops at the current end offsets, so a replay that fails again is not read twice.
        """
        consumer = self._consumer

        def get_start_offset(partition: TopicPartition, end_offset: int) -> int:
            if include_replayed:
                return 0
            return consumer.committed(partition, timeout_ms=REQUEST_TIMEOUT_MS) or 0

        return read_to_end(
            self._client_factory, consumer, self._topics.dead_letter, get_start_offset
        )

    def replay_batches(self, include_replayed: bool, repairs: Repairs) -> Iterator[ReplayResult]:
        """Send each batch of `read_batches(include_replayed)` with `repairs`, and commit it."""
        topic = self._topics.input
        with closing(Producer(self._client_factory)) as producer:
            for dead_letters in self.read_batches(include_replayed):
                messages, failures = {}, []
                for dead_letter in dead_letters:
                    record_id = format_record_id(dead_letter)
                    if repairs.get(record_id, b"") is None:
                        continue
                    if original := self._fetch_original_record(dead_letter):
                        repair = repairs.get(record_id)
                        messages[record_id] = build_replay_message(dead_letter, original, repair)
                    else:
                        failures.append(f"{record_id}: its record is no longer in the input topic")
                record_ids = list(messages)
                oversized_indices = producer.send_batch(topic, list(messages.values()))
                failures += (
                    f"{record_ids[index]}: too large for {topic!r}"
                    for index in sorted(oversized_indices)
                )
                self._commit_offsets(dead_letters)
                yield ReplayResult(len(messages) - len(oversized_indices), failures)

    def close(self) -> None:
        """Close the consumer without committing."""
        self._consumer.close(autocommit=False)

    def _fetch_original_record(self, dead_letter: ConsumerRecord) -> ConsumerRecord | None:
        """Return `dead_letter`, or the record that it points to if that was too large to copy."""
        headers = parse_dlq_headers(dead_letter)
        if "omitted" not in headers:
            return dead_letter
        partition_index, offset = int(headers["partition"]), int(headers["offset"])

        def get_start_offset(partition: TopicPartition, end_offset: int) -> int:
            return offset if partition.partition == partition_index else end_offset

        topic = headers["topic"]
        with closing(self._client_factory.create_consumer()) as consumer:
            for records in read_to_end(self._client_factory, consumer, topic, get_start_offset):
                for record in records:
                    return record if record.offset == offset else None
        return None

    def _commit_offsets(self, records: list[ConsumerRecord]) -> None:
        offsets = {
            TopicPartition(record.topic, record.partition): OffsetAndMetadata(record.offset + 1)
            for record in records
        }
        self._client_factory.call_with_retry(
            "commit", lambda: self._consumer.commit(offsets, REQUEST_TIMEOUT_MS)
        )
