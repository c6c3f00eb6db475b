"""Process batches in the order that makes delivery at least once, or exactly once."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

import structlog
from kafka.consumer.fetcher import ConsumerRecord

from codeword import BadRecordError, Detector, Post, Result
from codeword_streams.config import WorkerConfig
from codeword_streams.errors import BatchLostError, ServiceError
from codeword_streams.kafka.producer import Producer
from codeword_streams.kafka.serialization import (
    DecodedRecord,
    build_dead_letter,
    build_dead_letter_pointer,
    build_result_message,
    decode_record,
    format_record_id,
)
from codeword_streams.store.flag_store import FlagStore, StoredResult
from codeword_streams.worker.change_detection import DetectedChange, detect_changes
from codeword_streams.worker.consumer import BatchConsumer, RecordBatch
from codeword_streams.worker.metrics import WorkerMetrics

log = structlog.get_logger()

_LOST_BATCH_BACKOFF_SECONDS = 0.25


class _FailedRecord(NamedTuple):
    record: ConsumerRecord
    reason: str


@dataclass
class BatchProcessor:
    """The body of the consumer loop."""

    config: WorkerConfig
    detector: Detector
    consumer: BatchConsumer
    producer: Producer
    store: FlagStore
    metrics: WorkerMetrics
    stop_event: Event

    def poll_and_process(self) -> None:
        """Process the next batch, if there is one. Rewind the consumer if the batch is lost."""
        if batch := self.consumer.poll_batch():
            start_time = time.monotonic()
            try:
                self.process_batch(batch)
                self.metrics.record_batch(batch.records, time.monotonic() - start_time)
            except BatchLostError as error:
                log.warning("batch lost", cause=str(error), effect="it will be consumed again")
                self.metrics.record_lost_batch()
                self.consumer.rewind()
                self.stop_event.wait(_LOST_BATCH_BACKOFF_SECONDS)
        else:
            self.consumer.commit_while_idle()
        self.metrics.set_lag(self.consumer.get_lag())

    def process_batch(self, batch: RecordBatch) -> None:
        """Score, publish, store and commit `batch`, in that order.

        Each step returns only once its writes are acknowledged, so a crash loses no post.
        """
        decoded_records, invalid_records = self._decode_records(batch.records)
        posts = [decoded.post for decoded in decoded_records if decoded.post]
        initial_encoded_count = self.detector.encoded_count
        scan_output = self.detector.scan_posts(posts, on_progress=self.consumer.poll_keepalive)
        changes, stored_results = self._compare_with_store(decoded_records, scan_output.results)

        accepted_changes, oversized_records = self._send_results(changes)
        failed_records = invalid_records + oversized_records
        self._send_dead_letters(failed_records)
        superseding_results = self.store.write_changes(
            (detected.change for detected in accepted_changes), stored_results
        )
        self._resend_results(superseding_results)
        if not self.producer.commit_transaction(batch.offsets, batch.group_metadata):
            self.consumer.commit_offsets(batch.offsets)

        self.metrics.record_scan(scan_output, self.detector.encoded_count - initial_encoded_count)
        published_results = [
            detected.change.result for detected in accepted_changes if detected.should_publish
        ]
        self.metrics.record_delivery(published_results, len(failed_records))

    def _decode_records(
        self, records: Sequence[ConsumerRecord]
    ) -> tuple[list[DecodedRecord], list[_FailedRecord]]:
        decoded_records, invalid_records = [], []
        topic_id, fields = self.consumer.topic_id, self.config.fields
        for record in records:
            try:
                decoded_records.append(decode_record(record, topic_id, fields))
            except BadRecordError as error:
                invalid_records.append(_FailedRecord(record, str(error)))
        return decoded_records, invalid_records

    def _compare_with_store(
        self, decoded_records: Sequence[DecodedRecord], results: Sequence[Result]
    ) -> tuple[list[DetectedChange], dict[str, StoredResult]]:
        """Return the changes in `decoded_records`, and the entries that they were compared with."""
        tombstone_keys = [decoded.record.key for decoded in decoded_records if not decoded.post]
        stored_post_keys = self.store.get_post_keys(tombstone_keys)
        post_keys = [decoded.post_key for decoded in decoded_records if decoded.post_key]
        post_keys += [key for keys in stored_post_keys.values() for key in keys]
        stored_results = self.store.get_stored_results(post_keys)
        changes = detect_changes(
            decoded_records, results, stored_results, stored_post_keys, self.detector
        )
        return list(changes), stored_results

    def _send_results(
        self, changes: Sequence[DetectedChange]
    ) -> tuple[list[DetectedChange], list[_FailedRecord]]:
        """Publish `changes`. Return those to store, and the records whose result is too large."""
        topic = self.config.topics.output
        indices = [index for index, detected in enumerate(changes) if detected.should_publish]
        messages = [
            build_result_message(change.post_key, change.document, change.version)
            for change in (changes[index].change for index in indices)
        ]
        oversized_indices = {indices[index] for index in self.producer.send_batch(topic, messages)}
        reason = f"its result is too large for the topic {topic!r}"
        return (
            [detected for index, detected in enumerate(changes) if index not in oversized_indices],
            [_FailedRecord(changes[index].record, reason) for index in sorted(oversized_indices)],
        )

    def _resend_results(self, superseding_results: Mapping[str, StoredResult]) -> None:
        """Publish another worker's `superseding_results` again, so they follow this batch's."""
        messages = [
            build_result_message(
                key,
                document or self.detector.build_result(Post.from_deleted_key(key)).to_json(),
                version,
            )
            for key, (document, version) in superseding_results.items()
            if version
        ]
        self.producer.send_batch(self.config.topics.output, messages)

    def _send_dead_letters(self, failed_records: Sequence[_FailedRecord]) -> None:
        if not failed_records:
            return
        topic = self.config.topics.dead_letter
        dead_letters = [build_dead_letter(record, reason) for record, reason in failed_records]
        pointers = [
            build_dead_letter_pointer(*failed_records[index])
            for index in sorted(self.producer.send_batch(topic, dead_letters))
        ]
        if self.producer.send_batch(topic, pointers):
            raise ServiceError(
                f"max.message.bytes of the topic {topic!r} is too low for a dead letter's headers"
            )
        record, reason = failed_records[0]
        log.warning(
            "dead letters", count=len(failed_records), first=format_record_id(record), reason=reason
        )
