"""Choose where the group resumes: at its committed offsets or, once, at `--from-time`."""

from collections.abc import Iterable, Mapping
from datetime import datetime

import structlog
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from codeword_streams.kafka.clients import REQUEST_TIMEOUT_MS
from codeword_streams.kafka.topic_reader import find_offset_at_time
from codeword_streams.kafka.workarounds import seek_partition

log = structlog.get_logger()


class OffsetManager:
    """The start offsets of a consumer, and the commit metadata that records a rescan."""

    def __init__(
        self, consumer: KafkaConsumer, from_time: datetime | None, lexicon_fingerprint: str
    ) -> None:
        self._consumer = consumer
        self._from_time = from_time
        # Committed with each offset, so that a restart or a second worker does not rewind again.
        # Changing its format would make existing groups rescan.
        self._rescan_marker = (
            from_time and f"from {from_time.isoformat()} with {lexicon_fingerprint}"
        )
        self._metadata: dict[TopicPartition, str] = {}
        self._rescanned_partitions: set[TopicPartition] = set()

    def attach_metadata(
        self, offsets: Mapping[TopicPartition, int]
    ) -> dict[TopicPartition, OffsetAndMetadata]:
        """Return `offsets` with the metadata to commit for each partition."""
        return {
            partition: OffsetAndMetadata(offset, self._metadata.get(partition, ""))
            for partition, offset in offsets.items()
        }

    def seek_to_start(self, partitions: Iterable[TopicPartition]) -> None:
        """Seek each of `partitions` to a pending `from_time`, or else to its committed offset.

        A partition without either starts at its earliest offset.
        """
        consumer, marker = self._consumer, self._rescan_marker
        for partition in partitions:
            committed = consumer.committed(partition, metadata=True, timeout_ms=REQUEST_TIMEOUT_MS)
            metadata = self._metadata[partition] = (committed and committed.metadata) or ""
            if marker and metadata == marker:
                self._rescanned_partitions.add(partition)
            if self._from_time and marker and partition not in self._rescanned_partitions:
                self._metadata[partition] = marker
                end_offset = consumer.end_offsets([partition], REQUEST_TIMEOUT_MS)[partition]
                offset = find_offset_at_time(consumer, partition, self._from_time, end_offset)
                log.info("rescan started", partition=partition.partition, offset=offset)
            elif committed:
                offset = committed.offset
            else:
                offset = consumer.beginning_offsets([partition], REQUEST_TIMEOUT_MS)[partition]
            seek_partition(consumer, partition, offset)
