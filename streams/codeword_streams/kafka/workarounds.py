"""Every use of kafka-python's private API or undocumented behavior.

Each has a test in `test_workarounds.py` that fails when the library's behavior changes.
"""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import IllegalStateError, KafkaError, KafkaTimeoutError

REVOKED_PARTITION_ERRORS = (KeyError, IllegalStateError)
"""What a consumer raises for a partition that its I/O thread has just revoked."""


class _ConnectionErrorHandler(logging.Handler):
    last_error: KafkaError | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            if isinstance(argument, KafkaError) and not isinstance(argument, KafkaTimeoutError):
                self.last_error = argument


_connection_error_handler = _ConnectionErrorHandler(logging.WARNING)
logging.getLogger("kafka.net.manager").addHandler(_connection_error_handler)


class ClosableProducer(KafkaProducer):  # type: ignore[misc]
    """A producer whose `close` succeeds while records are unacknowledged."""

    def flush(self, timeout: float | None = None) -> None:
        """Flush for up to `timeout` seconds, and ignore errors.

        `close` calls this first. If it raised, the sender thread would survive and send later.
        """
        with suppress(KafkaError):
            super().flush(timeout)


def connect_client(client_class: type, **options: object) -> Any:
    """Return `client_class(**options)`, or raise the root cause of its connection failure.

    The library reports a rejected certificate or password as a timeout, and only logs the cause.
    """
    _connection_error_handler.last_error = None
    try:
        return client_class(**options)
    except KafkaError as error:
        cause = _connection_error_handler.last_error or error
        if "disconnected" in str(cause):
            cause = KafkaError(
                "the broker closed the connection; check the SASL credentials and the TLS options"
            )
        raise cause from None


def get_error_description(error: KafkaError) -> str:
    """Return the protocol's description of `error`, or else `str(error)`.

    The text of a broker error is a dump of the request and the response.
    """
    return getattr(error, "description", "") or str(error)


def request_topic_creation(producer: KafkaProducer, topic: str) -> None:
    """Have the broker auto-create `topic`, and raise `KafkaError` if it does not.

    That is a side effect of the metadata request that `producer` sends for an unknown topic.
    """
    producer.partitions_for(topic)


def is_send_pending(future: Any) -> bool:
    """Return whether the record of `future`, from `KafkaProducer.send`, may still be delivered.

    `future.get` raises `KafkaTimeoutError` both for its own timeout and for an expired record.
    """
    return not future.is_done


def call_with_timeout(function: Callable[[], object], timeout_seconds: float) -> None:
    """Call `function` in a thread, and raise `KafkaTimeoutError` after `timeout_seconds`.

    The calls that commit a transaction ignore `max_block_ms`, and block while the broker is down.
    """
    future = Future[object]()

    def call_function() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    Thread(target=call_function, daemon=True).start()
    try:
        future.result(timeout_seconds)
    except TimeoutError:
        raise KafkaTimeoutError(f"no response within {timeout_seconds} s") from None


def request_rejoin(consumer: KafkaConsumer) -> None:
    """Make the next poll of `consumer` continue to join its group.

    If a rejoin that new metadata triggered outlasts one poll, the client drops it and stays idle.
    """
    consumer._coordinator.request_rejoin()


def seek_partition(consumer: KafkaConsumer, partition: TopicPartition, offset: int) -> None:
    """Seek `consumer` to `offset`, raising `IllegalStateError` if `partition` was revoked.

    Unlike the consumer's other methods, `seek` raises a plain `ValueError` for that.
    """
    try:
        consumer.seek(partition, offset)
    except ValueError as error:
        if "Unassigned partition" in str(error):
            raise IllegalStateError(f"{partition} is not assigned") from error
        raise


def check_bootstrap_connection(consumer: KafkaConsumer, timeout_ms: int) -> None:
    """Raise `KafkaError` unless a bootstrap broker responds to `consumer` within `timeout_ms`.

    `poll` returns no records and no error, whether the topic is idle or the broker is down.
    """
    consumer.bootstrap(timeout_ms, refresh=True)


def check_leader_connections(consumer: KafkaConsumer, timeout_ms: int) -> None:
    """Raise `KafkaError` unless the leaders of `consumer`'s partitions respond in `timeout_ms`.

    It is needed for the same reason as `check_bootstrap_connection`.
    """
    consumer.end_offsets(list(consumer.assignment()), timeout_ms)
