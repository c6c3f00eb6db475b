"""Consume micro-batches as a member of the consumer group, and commit their offsets."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import structlog
from kafka import (
    ConsumerGroupMetadata,
    ConsumerRebalanceListener,
    OffsetAndMetadata,
    TopicPartition,
)
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import CommitFailedError, RebalanceInProgressError

from codeword_streams.config import WorkerConfig
from codeword_streams.errors import BatchLostError
from codeword_streams.kafka.admin import get_topic_id
from codeword_streams.kafka.clients import MAX_FETCH_BYTES, REQUEST_TIMEOUT_MS, KafkaClientFactory
from codeword_streams.kafka.workarounds import (
    REVOKED_PARTITION_ERRORS,
    check_bootstrap_connection,
    request_rejoin,
    seek_partition,
)
from codeword_streams.worker.offsets import OffsetManager

log = structlog.get_logger()

_IDLE_POLL_TIMEOUT_MS = 500
_REJOIN_POLL_TIMEOUT_MS = 100
_IDLE_COMMIT_INTERVAL_SECONDS = 3
_KEEPALIVE_INTERVAL_SECONDS = 2

type Offsets = dict[TopicPartition, OffsetAndMetadata]


class RecordBatch(NamedTuple):
    """Records that are processed and committed together."""

    records: list[ConsumerRecord]
    offsets: Offsets
    """The offsets to commit once `records` are processed."""
    group_metadata: ConsumerGroupMetadata
    """The generation in which `records` were read. The broker rejects a commit from a past one."""


class _RebalanceListener(ConsumerRebalanceListener):  # type: ignore[misc]
    """A counter of rebalance events. The client calls it from its I/O thread, at any time."""

    event_count = 0
    is_rebalancing = True

    def on_partitions_revoked(self, revoked: object) -> None:
        self.is_rebalancing = True
        self.event_count += 1

    def on_partitions_assigned(self, assigned: object) -> None:
        self.event_count += 1
        self.is_rebalancing = False


class BatchConsumer:
    """A group consumer that resumes from the committed offsets after every rebalance."""

    def __init__(
        self, client_factory: KafkaClientFactory, config: WorkerConfig, lexicon_fingerprint: str
    ) -> None:
        self.topic_id = ""
        self._client_factory = client_factory
        self._config = config
        self._consumer = client_factory.create_consumer(config.group, config.stall_timeout_seconds)
        self._offset_manager = OffsetManager(self._consumer, config.from_time, lexicon_fingerprint)
        self._listener = _RebalanceListener()
        self._consumer.subscribe([config.topics.input], listener=self._listener)
        self._event_count_at_seek: int | None = None
        self._last_commit_time = self._last_poll_time = time.monotonic()
        self._partition_indices: list[int] = []

    def poll_batch(self) -> RecordBatch | None:
        """Return the next batch, once it is full or `batch_wait_ms` has elapsed.

        Return None if the topic is idle or the group is rebalancing.
        """
        if not self._has_valid_positions():
            self._restore_positions()
            return None
        batch_size = self._config.batch_size
        records = self._poll_records(_IDLE_POLL_TIMEOUT_MS, batch_size)
        deadline = time.monotonic() + self._config.batch_wait_ms / 1000
        buffered_bytes = _count_value_bytes(records)
        while (
            0 < len(records) < batch_size
            and buffered_bytes < MAX_FETCH_BYTES
            and self._has_valid_positions()
        ):
            remaining_ms = (deadline - time.monotonic()) * 1000
            if remaining_ms <= 0 or self._client_factory.retry_policy.stop_event.is_set():
                break
            timeout_ms = min(remaining_ms, _IDLE_POLL_TIMEOUT_MS)
            new_records = self._poll_records(timeout_ms, batch_size - len(records))
            records += new_records
            buffered_bytes += _count_value_bytes(new_records)

        group_metadata = self._consumer.group_metadata()
        if records and group_metadata.generation_id < 0:
            self.rewind()  # just evicted from the group, so no generation would fence a commit
        if not (records and self._has_valid_positions()):
            return None
        next_offsets = {(record.topic, record.partition): record.offset + 1 for record in records}
        offsets = self._offset_manager.attach_metadata(
            {TopicPartition(*partition): offset for partition, offset in next_offsets.items()}
        )
        return RecordBatch(records, offsets, group_metadata)

    def poll_keepalive(self) -> None:
        """Poll during a long batch, because the group evicts a member that does not poll.

        Raises:
            BatchLostError: The group rebalanced. Even if this consumer keeps its partitions, the
                batch's generation has ended, and another member may have owned them in between.
        """
        if time.monotonic() - self._last_poll_time > _KEEPALIVE_INTERVAL_SECONDS:
            self._poll_without_consuming(0)
        if not self._has_valid_positions():
            raise BatchLostError("the consumer group rebalanced during the batch")

    def commit_offsets(self, offsets: Offsets) -> None:
        """Commit `offsets`, unless the group has rebalanced since their records were read."""

        def commit_if_valid() -> None:
            try:
                # After a rebalance, another worker may own these partitions.
                if self._has_valid_positions():
                    self._consumer.commit(offsets, REQUEST_TIMEOUT_MS)
            except CommitFailedError, RebalanceInProgressError:
                log.info("commit rejected", cause="rebalance", effect="results may be duplicated")
                self.rewind()

        self._client_factory.call_with_retry("commit offsets", commit_if_valid)
        self._last_commit_time = time.monotonic()

    def commit_while_idle(self) -> None:
        """Periodically commit the current positions, or check the connection if there are none.

        The commit advances past transaction markers. Unlike a poll, both detect a broker outage.
        """
        if time.monotonic() - self._last_commit_time > _IDLE_COMMIT_INTERVAL_SECONDS:
            if positions := self._get_positions():
                self.commit_offsets(self._offset_manager.attach_metadata(positions))
            else:
                self._client_factory.call_with_retry(
                    "connect",
                    lambda: check_bootstrap_connection(self._consumer, REQUEST_TIMEOUT_MS),
                )
                self._last_commit_time = time.monotonic()

    def rewind(self) -> None:
        """Make the next batch start at the committed offsets."""
        self._event_count_at_seek = None

    def get_lag(self) -> dict[int, int]:
        """Map each partition index to its count of unread records, as of its last fetch."""
        lag = {}
        for partition, position in self._get_positions().items():
            with suppress(*REVOKED_PARTITION_ERRORS):
                if (end_offset := self._consumer.highwater(partition)) is not None:
                    lag[partition.partition] = max(0, end_offset - position)
        return lag

    def close(self) -> None:
        """Leave the group without committing."""
        self._consumer.close(autocommit=False, timeout_ms=REQUEST_TIMEOUT_MS)

    def _has_valid_positions(self) -> bool:
        """Return whether no rebalance or rewind has occurred since `_restore_positions`."""
        return self._event_count_at_seek == self._listener.event_count

    def _restore_positions(self) -> None:
        """Continue joining the group or, once it is joined, seek to its committed offsets.

        The client keeps its positions through a rebalance, whatever other members have committed.
        """
        event_count = self._listener.event_count
        if self._listener.is_rebalancing:
            request_rejoin(self._consumer)
            self._poll_without_consuming(_REJOIN_POLL_TIMEOUT_MS)
            return
        partitions = sorted(self._consumer.assignment())

        def seek_partitions() -> None:
            with suppress(*REVOKED_PARTITION_ERRORS):
                self._offset_manager.seek_to_start(partitions)
                self._event_count_at_seek = event_count

        self._client_factory.call_with_retry("read the group's offsets", seek_partitions)
        partition_indices = [partition.partition for partition in partitions]
        if partition_indices != self._partition_indices:
            self._partition_indices = partition_indices
            self.topic_id = get_topic_id(self._client_factory, self._config.topics.input)
            log.info("assigned", partitions=partition_indices)

    def _get_positions(self) -> dict[TopicPartition, int]:
        """Return the position in each assigned partition, or none while they are invalid."""
        positions = {}
        for partition in self._consumer.assignment() if self._has_valid_positions() else ():
            with suppress(*REVOKED_PARTITION_ERRORS):
                if (position := self._consumer.position(partition, timeout_ms=0)) is not None:
                    positions[partition] = position
        return positions

    def _poll_records(self, timeout_ms: float, max_records: int) -> list[ConsumerRecord]:
        records_by_partition = self._client_factory.call_with_retry(
            f"read {self._config.topics.input!r}",
            lambda: self._consumer.poll(timeout_ms, max_records),
        )
        self._last_poll_time = time.monotonic()
        return [record for records in records_by_partition.values() for record in records]

    def _poll_without_consuming(self, timeout_ms: float) -> None:
        """Poll for `timeout_ms`, and seek back to any record that is returned."""
        for record in self._poll_records(timeout_ms, 1):
            partition = TopicPartition(record.topic, record.partition)
            with suppress(*REVOKED_PARTITION_ERRORS):
                seek_partition(self._consumer, partition, record.offset)


def _count_value_bytes(records: Sequence[ConsumerRecord]) -> int:
    return sum(record.serialized_value_size for record in records)
