"""Configuration of the worker, the trends processor and their connections, with the defaults."""

import re
from dataclasses import astuple, dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from codeword import InputError, PostFields

_TOPIC_NAME_PATTERN = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")


def _validate_topic_names(*names: str) -> None:
    for name in names:
        if not _TOPIC_NAME_PATTERN.fullmatch(name):
            raise InputError(
                "topic name must be 1 to 249 letters, digits or ._- characters, "
                f"other than '.' and '..', got {name!r}"
            )


@dataclass(frozen=True)
class TopicConfig:
    """The names of the worker's three topics."""

    input: str = "posts"
    output: str = "flags"
    dead_letter: str = "posts.dead"

    def __post_init__(self) -> None:
        _validate_topic_names(*self.names)
        if len(set(self.names)) < len(self.names):
            raise InputError(
                f"the input, output and dead-letter topics must all differ, got {self.names}"
            )

    @property
    def names(self) -> tuple[str, ...]:
        """The input, output and dead-letter topic names, in that order."""
        return astuple(self)


class SaslMechanism(StrEnum):
    """A SASL mechanism for Kafka authentication."""

    PLAIN = "plain"
    SCRAM_SHA_256 = "scram-sha-256"
    SCRAM_SHA_512 = "scram-sha-512"


@dataclass(frozen=True, kw_only=True)
class KafkaSecurityConfig:
    """TLS and SASL options for Kafka connections."""

    tls: bool | None = None
    """None enables TLS if a certificate or SASL credentials are set."""
    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    mechanism: SaslMechanism = SaslMechanism.PLAIN
    user: str | None = None
    password: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class RedisConfig:
    """The URL, CA certificates and password of the Redis connection."""

    url: str = field(default="redis://127.0.0.1:6379/0", repr=False)
    ca: Path | None = None
    password: str | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class WorkerConfig:
    """The options of `codeword run`, apart from those of the detector."""

    brokers: str = "127.0.0.1:9092"
    security: KafkaSecurityConfig = KafkaSecurityConfig()
    redis: RedisConfig = RedisConfig()
    topics: TopicConfig = TopicConfig()
    fields: PostFields = PostFields()  # noqa: RUF009
    group: str = "codeword"
    consumer_count: int | None = None
    """The number of consumer processes. None runs the consumer and the encoder in one process."""
    exactly_once: bool = False
    from_time: datetime | None = None
    stall_timeout_seconds: float = 120
    batch_size: int = 500
    batch_wait_ms: int = 5
    ttl_seconds: int = 7 * 24 * 3600
    metrics_host: str = "127.0.0.1"
    metrics_port: int = 9464
    connect_timeout_seconds: float = 10


@dataclass(frozen=True, kw_only=True)
class TrendsConfig:
    """The options of `codeword trends`."""

    flags_topic: str
    metrics_host: str
    spikes_topic: str = "trends"
    group: str = "codeword-trends"
    window_seconds: int = 600
    metrics_port: int = 9465

    def __post_init__(self) -> None:
        _validate_topic_names(self.spikes_topic, self.group)  # `group` prefixes the changelog topic
