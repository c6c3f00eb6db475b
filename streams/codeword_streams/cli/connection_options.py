"""The option groups for the addresses and credentials of Kafka and Redis."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from codeword import InputError
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.option_groups import add_option_group
from codeword_streams.cli.options import WORKER_DEFAULTS
from codeword_streams.config import KafkaSecurityConfig, RedisConfig, SaslMechanism, TopicConfig
from codeword_streams.observability.logging import configure_logging

if TYPE_CHECKING:
    from codeword_streams.kafka.clients import KafkaClientFactory

ConsumerGroupOption = Annotated[
    str, declare_option("--group", metavar="NAME", description="Consumer group of the workers.")
]


@dataclass(frozen=True)
class KafkaOptions:
    """The connection settings and topic names for Kafka."""

    brokers: str
    topics: TopicConfig
    connect_timeout_seconds: float
    security: KafkaSecurityConfig

    def create_client_factory(self) -> KafkaClientFactory:
        """Return a client factory, and configure logging so that its retries are reported."""
        from codeword_streams.kafka.clients import KafkaClientFactory
        from codeword_streams.retry import RetryPolicy

        configure_logging()
        retry_policy = RetryPolicy(self.connect_timeout_seconds)
        return KafkaClientFactory(self.brokers, self.security, retry_policy)


def read_secret(path: Path | None, flag: str) -> str | None:
    """Read the secret at `path`, the value of `flag`, without its trailing newline."""
    try:
        return path.read_text("utf-8-sig").removesuffix("\n") if path else None
    except (OSError, UnicodeError) as error:
        # Omit the path: it may be the secret itself, passed to the wrong option.
        cause = getattr(error, "strerror", "not UTF-8 text")
        raise InputError(f"cannot read {flag}: {cause}") from None


def _parse_kafka_options(
    brokers: Annotated[
        str,
        declare_option(
            "--brokers", metavar="HOST:PORT", description="Comma-separated Kafka brokers."
        ),
    ] = WORKER_DEFAULTS.brokers,
    input_topic: Annotated[
        str, declare_option("--input-topic", metavar="NAME", description="Topic of posts.")
    ] = WORKER_DEFAULTS.topics.input,
    output_topic: Annotated[
        str, declare_option("--output-topic", metavar="NAME", description="Topic of results.")
    ] = WORKER_DEFAULTS.topics.output,
    dead_letter_topic: Annotated[
        str,
        declare_option(
            "--dead-letter-topic", metavar="NAME", description="Topic of rejected records."
        ),
    ] = WORKER_DEFAULTS.topics.dead_letter,
    connect_timeout_seconds: Annotated[
        float,
        declare_option(
            "--connect-timeout",
            ge=0,
            metavar="SECONDS",
            description="Maximum time to retry the initial connection.",
        ),
    ] = WORKER_DEFAULTS.connect_timeout_seconds,
    use_tls: Annotated[
        bool | None,
        declare_option(
            "--kafka-tls/--no-kafka-tls",
            description="Use TLS. Enabled by default if a certificate or a SASL user is set.",
        ),
    ] = None,
    kafka_ca_path: Annotated[
        Path | None,
        declare_option(
            "--kafka-ca",
            metavar="FILE",
            exists=True,
            dir_okay=False,
            description="CA certificates to verify the brokers with, in PEM format.",
        ),
    ] = None,
    certificate_path: Annotated[
        Path | None,
        declare_option(
            "--kafka-cert", metavar="FILE", description="Client certificate, in PEM format."
        ),
    ] = None,
    private_key_path: Annotated[
        Path | None,
        declare_option(
            "--kafka-key",
            metavar="FILE",
            description="Private key of the client, if --kafka-cert does not contain it.",
        ),
    ] = None,
    sasl_mechanism: Annotated[
        SaslMechanism,
        declare_option("--kafka-sasl", case_sensitive=False, description="SASL mechanism."),
    ] = WORKER_DEFAULTS.security.mechanism,
    sasl_user: Annotated[
        str | None, declare_option("--kafka-user", metavar="NAME", description="SASL user.")
    ] = None,
    sasl_password: Annotated[
        str | None,
        declare_option(
            "--kafka-password",
            metavar="SECRET",
            description="SASL password. Prefer the environment variable or --kafka-password-file.",
        ),
    ] = None,
    sasl_password_path: Annotated[
        Path | None,
        declare_option(
            "--kafka-password-file",
            metavar="FILE",
            description="File that contains the SASL password.",
        ),
    ] = None,
) -> KafkaOptions:
    security = KafkaSecurityConfig(
        tls=use_tls,
        ca=kafka_ca_path,
        certificate=certificate_path,
        key=private_key_path,
        mechanism=sasl_mechanism,
        user=sasl_user,
        password=read_secret(sasl_password_path, "--kafka-password-file") or sasl_password,
    )
    topics = TopicConfig(input_topic, output_topic, dead_letter_topic)
    return KafkaOptions(brokers, topics, connect_timeout_seconds, security)


def _parse_redis_options(
    redis_url: Annotated[
        str,
        declare_option(
            "--redis", metavar="URL", description="Redis URL of the flag store. rediss:// uses TLS."
        ),
    ] = WORKER_DEFAULTS.redis.url,
    redis_ca_path: Annotated[
        Path | None,
        declare_option(
            "--redis-ca",
            metavar="FILE",
            exists=True,
            dir_okay=False,
            description="CA certificates to verify Redis with, in PEM format.",
        ),
    ] = None,
    redis_password_path: Annotated[
        Path | None,
        declare_option(
            "--redis-password-file",
            metavar="FILE",
            description="File that contains the Redis password.",
        ),
    ] = None,
) -> RedisConfig:
    password = read_secret(redis_password_path, "--redis-password-file")
    return RedisConfig(redis_url, redis_ca_path, password)


add_kafka_options = add_option_group("kafka_options", _parse_kafka_options)
add_redis_options = add_option_group("redis_config", _parse_redis_options)
