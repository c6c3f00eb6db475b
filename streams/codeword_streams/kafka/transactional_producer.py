"""Produce messages and commit consumer offsets in one Kafka transaction."""

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn, override
from uuid import uuid4

from kafka import ConsumerGroupMetadata, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from codeword_streams.errors import BatchLostError
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.kafka.producer import Message, Producer, find_oversized_index
from codeword_streams.kafka.workarounds import call_with_timeout

# A killed worker's open transaction blocks its partitions for this long, plus up to 10 s until
# the broker next checks for expired transactions.
_TRANSACTION_TIMEOUT_SECONDS = 10


class TransactionalProducer(Producer):
    """A producer for exactly-once delivery. Any failure aborts and raises `BatchLostError`."""

    def __init__(self, client_factory: KafkaClientFactory, group: str) -> None:
        # The id is unique to this process, because the group's generation fences a stale worker.
        self._transactional_id = f"{group}-{uuid4().hex}"
        self._is_in_transaction = False
        self._rejected_size_by_topic: dict[str, int] = {}
        super().__init__(client_factory)

    @override
    def send_batch(self, topic: str, messages: Sequence[Message]) -> set[int]:
        # An oversized message aborts the transaction, so the retry of the batch omits it.
        rejected_size = self._rejected_size_by_topic.get(topic)
        oversized_indices = {
            index
            for index, message in enumerate(messages)
            if rejected_size and message.size_bytes >= rejected_size
        }
        sendable = {
            index: message
            for index, message in enumerate(messages)
            if index not in oversized_indices
        }
        if sendable:
            operation = f"write to {topic!r}"
            failures = self._call_in_transaction(
                operation, lambda: self._send_and_wait(topic, sendable, {})
            )
            if failures:
                if (oversized_index := find_oversized_index(failures, messages)) is not None:
                    self._rejected_size_by_topic[topic] = messages[oversized_index].size_bytes
                self._abort_transaction(operation, failures[min(failures)])
        return oversized_indices

    @override
    def commit_transaction(
        self,
        offsets: Mapping[TopicPartition, OffsetAndMetadata],
        group_metadata: ConsumerGroupMetadata,
    ) -> bool:
        if not self._is_in_transaction:
            return False
        producer = self._producer

        def commit_with_offsets() -> None:
            producer.send_offsets_to_transaction(offsets, group_metadata)
            producer.commit_transaction()

        self._call_in_transaction(
            "commit the transaction",
            lambda: call_with_timeout(commit_with_offsets, _TRANSACTION_TIMEOUT_SECONDS),
        )
        self._is_in_transaction = False
        self._rejected_size_by_topic.clear()
        return True

    @override
    def _create_producer(self) -> KafkaProducer:
        producer = self._client_factory.create_producer(
            transactional_id=self._transactional_id,
            transaction_timeout_ms=_TRANSACTION_TIMEOUT_SECONDS * 1000,
        )
        try:
            # This also aborts or completes the previous transaction with the same id.
            self._client_factory.call_with_retry("start transactions", producer.init_transactions)
        except BaseException:
            producer.close(timeout=0)
            raise
        return producer

    def _call_in_transaction[T](self, operation: str, function: Callable[[], T]) -> T:
        try:
            if not self._is_in_transaction:
                self._producer.begin_transaction()
                self._is_in_transaction = True
            return function()
        except KafkaError as error:
            self._abort_transaction(operation, error)

    def _abort_transaction(self, operation: str, error: KafkaError) -> NoReturn:
        self._is_in_transaction = False
        self.close()
        self._producer = self._create_producer()
        service = self._client_factory.service
        raise BatchLostError(f"{service}: cannot {operation}: {error}") from error
