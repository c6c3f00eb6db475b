"""Produce batches of messages with at-least-once delivery."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from kafka import ConsumerGroupMetadata, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    MessageSizeTooLargeError,
    RecordListTooLargeError,
)

from codeword_streams.kafka.clients import REQUEST_TIMEOUT_MS, KafkaClientFactory
from codeword_streams.kafka.workarounds import is_send_pending

_SIZE_ERRORS = (MessageSizeTooLargeError, RecordListTooLargeError)


class Message(NamedTuple):
    """A record to produce."""

    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]] | None = None

    @property
    def size_bytes(self) -> int:
        """The total length of the key, the value and the headers."""
        header_bytes = sum(len(name) + len(value) for name, value in self.headers or ())
        return len(self.key or b"") + len(self.value or b"") + header_bytes


class Producer:
    """A synchronous producer that resends each message until the broker acknowledges it."""

    def __init__(self, client_factory: KafkaClientFactory) -> None:
        self._client_factory = client_factory
        self._producer = self._create_producer()

    def send_batch(self, topic: str, messages: Sequence[Message]) -> set[int]:
        """Send `messages` to `topic`, and wait for every acknowledgment.

        Return the indices of the messages that were dropped as too large for `topic`.
        """
        unacknowledged = dict(enumerate(messages))
        futures: dict[int, Any] = {}
        oversized_indices: set[int] = set()

        def send_unacknowledged() -> None:
            nonlocal unacknowledged
            while failures := self._send_and_wait(topic, unacknowledged, futures):
                # One rejected record is fatal to the producer, and fails the others with its error.
                self.close()
                self._producer = self._create_producer()
                futures.clear()
                unacknowledged = select_messages_to_resend(unacknowledged, failures)
                if (oversized_index := find_oversized_index(failures, messages)) is None:
                    raise failures[min(failures)]
                oversized_indices.add(oversized_index)
                del unacknowledged[oversized_index]

        self._client_factory.call_with_retry(f"write to {topic!r}", send_unacknowledged)
        return oversized_indices

    def commit_transaction(
        self,
        offsets: Mapping[TopicPartition, OffsetAndMetadata],
        group_metadata: ConsumerGroupMetadata,
    ) -> bool:
        """Commit `offsets` for `group_metadata` atomically with the messages sent so far.

        Return False if no transaction is open, in which case the caller must commit `offsets`.
        """
        return False

    def close(self) -> None:
        """Close without waiting. `send_batch` has already reported any unacknowledged message."""
        self._producer.close(timeout=0)

    def _create_producer(self) -> KafkaProducer:
        return self._client_factory.create_producer()

    def _send_and_wait(
        self, topic: str, messages: dict[int, Message], futures: dict[int, Any]
    ) -> dict[int, KafkaError]:
        """Send the `messages` that have no entry in `futures`, and return the errors by index.

        Passing the same `futures` after a timeout resumes the wait without sending duplicates.
        """
        failures = {}
        for index, (key, value, headers) in messages.items():
            if index not in futures:
                try:
                    futures[index] = self._producer.send(topic, value, key, headers)
                except MessageSizeTooLargeError as error:
                    failures[index] = error
        for index, future in futures.items():
            try:
                future.get(REQUEST_TIMEOUT_MS / 1000)
            except KafkaError as error:
                if is_send_pending(future):
                    raise KafkaTimeoutError(
                        f"no acknowledgment within {REQUEST_TIMEOUT_MS} ms"
                    ) from error
                failures[index] = error
        return failures


def find_oversized_index(
    failures: Mapping[int, KafkaError], messages: Sequence[Message]
) -> int | None:
    """Return the index of the largest failed message if `failures` has a size error, else None.

    The error of one oversized message also fails other `messages`, so it does not identify it.
    """
    if any(isinstance(error, _SIZE_ERRORS) for error in failures.values()):
        return max(failures, key=lambda index: messages[index].size_bytes)
    return None


def select_messages_to_resend(
    messages: Mapping[int, Message], failed_indices: Collection[int]
) -> dict[int, Message]:
    """Return the `messages` at `failed_indices`, and every later one with the same key.

    Resending the later ones keeps the newest message last under its key.
    """
    selected: dict[int, Message] = {}
    keys = set()
    for index, message in messages.items():
        if index in failed_indices or (message.key and message.key in keys):
            selected[index] = message
            keys.add(message.key)
    return selected
