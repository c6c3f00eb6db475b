"""Create Kafka clients with the options that the delivery guarantees depend on."""

import re
from collections.abc import Callable
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError

from codeword import InputError
from codeword_streams.config import KafkaSecurityConfig
from codeword_streams.kafka.security import build_security_options
from codeword_streams.kafka.workarounds import ClosableProducer, connect_client
from codeword_streams.retry import RetryPolicy, Service

REQUEST_TIMEOUT_MS = 3_000
"""How long one call blocks before the retry is logged and the stop event is checked."""

MAX_RECORD_BYTES = 16 * 2**20
MAX_FETCH_BYTES = 2**20

_ADDRESS_PATTERN = re.compile(
    r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?"
)


class KafkaClientFactory:
    """The addresses, security options and retry policy that the clients of one cluster share."""

    def __init__(
        self, brokers: str, security: KafkaSecurityConfig, retry_policy: RetryPolicy
    ) -> None:
        addresses = [address.strip().removeprefix("PLAINTEXT://") for address in brokers.split(",")]
        for address in addresses:
            if not (match := _ADDRESS_PATTERN.fullmatch(address)) or int(match[1] or 0) > 65_535:
                # The value is not quoted, because a malformed address may contain a password.
                raise InputError("--brokers must be a comma-separated list of host:port addresses")
        self.service = Service("Kafka", ",".join(addresses), KafkaError)
        self.retry_policy = retry_policy
        self.addresses = addresses
        self.security_options = build_security_options(security)

    def call_with_retry[T](self, operation: str, function: Callable[[], T]) -> T:
        """Call `function`, retrying Kafka errors under `retry_policy`. `operation` is logged."""
        return self.retry_policy.call_with_retry(self.service, operation, function)

    def create_admin(self) -> KafkaAdminClient:
        """Return a connected admin client."""
        return self._create_client(KafkaAdminClient)

    def create_producer(self, **options: object) -> KafkaProducer:
        """Return a connected idempotent producer with `acks=all` and any further `options`."""
        return self._create_client(
            ClosableProducer,
            acks="all",
            enable_idempotence=True,
            linger_ms=2,
            batch_size=128 * 1024,
            max_block_ms=REQUEST_TIMEOUT_MS,
            max_request_size=MAX_RECORD_BYTES,  # so that the topic's limit is the effective one
            metrics_enabled=False,
            **options,
        )

    def create_consumer(
        self, group: str | None = None, max_poll_interval_seconds: float = 300
    ) -> KafkaConsumer:
        """Return a connected `read_committed` consumer in `group`, with auto-commit disabled.

        It leaves the group if it is not polled for `max_poll_interval_seconds`.
        """
        return self._create_client(
            KafkaConsumer,
            group_id=group,
            auto_offset_reset="earliest",
            enable_auto_commit=False,
            isolation_level="read_committed",
            fetch_max_bytes=MAX_FETCH_BYTES,  # a larger record is still fetched, on its own
            session_timeout_ms=15_000,
            max_poll_interval_ms=round(max_poll_interval_seconds * 1000),
            metrics_enabled=False,
        )

    def _create_client(self, client_class: type, **options: object) -> Any:
        return self.call_with_retry(
            "connect",
            lambda: connect_client(
                client_class,
                bootstrap_servers=self.addresses,
                client_id="codeword",
                bootstrap_timeout_ms=REQUEST_TIMEOUT_MS,
                reconnect_backoff_max_ms=2_000,
                **self.security_options,
                **options,
            ),
        )
