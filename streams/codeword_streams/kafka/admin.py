"""Create, list and describe topics."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

import structlog
from kafka import KafkaAdminClient
from kafka.errors import KafkaError, TopicAlreadyExistsError

from codeword_streams.config import TopicConfig
from codeword_streams.errors import ServiceError
from codeword_streams.kafka.clients import MAX_RECORD_BYTES, KafkaClientFactory
from codeword_streams.kafka.workarounds import get_error_description, request_topic_creation

log = structlog.get_logger()

_BROKER_DEFAULT = -1


def create_topics(
    client_factory: KafkaClientFactory,
    topics: TopicConfig,
    partition_count: int,
    replication_factor: int | None = None,
) -> dict[str, bool]:
    """Create the missing `topics`, and map each name to whether it was created.

    Each gets `partition_count` partitions. A `replication_factor` of None is the broker's default.
    """
    # A dead letter is a whole input record plus headers, so its topic needs a higher size limit.
    configs = {topics.dead_letter: {"max.message.bytes": str(MAX_RECORD_BYTES)}}
    with closing(client_factory.create_admin()) as admin:
        return {
            name: _create_if_missing(
                client_factory, admin, name, partition_count, replication_factor, configs.get(name)
            )
            for name in topics.names
        }


def create_topic(
    client_factory: KafkaClientFactory,
    name: str,
    partition_count: int,
    configs: dict[str, str] | None = None,
) -> bool:
    """Create the topic `name` with `partition_count` and `configs`. Return False if it exists."""
    with closing(client_factory.create_admin()) as admin:
        return _create_if_missing(client_factory, admin, name, partition_count, None, configs)


def list_topics(client_factory: KafkaClientFactory, admin: KafkaAdminClient) -> list[str]:
    """Return the topic names that `admin` sees, retrying under the policy of `client_factory`."""
    names: list[str] = client_factory.call_with_retry("list the topics", admin.list_topics)
    return names


def require_topics(client_factory: KafkaClientFactory, names: Iterable[str]) -> None:
    """Raise `ServiceError` if a topic in `names` is missing and the broker does not create it."""
    with closing(client_factory.create_admin()) as admin:
        existing_names = list_topics(client_factory, admin)
    for name in names:
        if name not in existing_names:
            with closing(client_factory.create_producer()) as producer:
                try:
                    request_topic_creation(producer, name)
                except KafkaError as error:
                    raise ServiceError(
                        f"{client_factory.service} has no topic {name!r} that this client can "
                        "access; run `codeword topics create`"
                    ) from error
            log.warning("topic auto-created", topic=name, config="broker defaults")


def get_topic_id(client_factory: KafkaClientFactory, name: str) -> str:
    """Return the id of the topic `name`, which changes if the topic is deleted and recreated.

    Brokers before Kafka 2.8 have no topic ids, so the result is then `name`.
    """
    return str(_describe_topic(client_factory, name).get("topic_id") or name)


def get_partition_count(client_factory: KafkaClientFactory, name: str) -> int:
    """Return the number of partitions of the topic `name`."""
    return len(_describe_topic(client_factory, name)["partitions"])


def _create_if_missing(
    client_factory: KafkaClientFactory,
    admin: KafkaAdminClient,
    name: str,
    partition_count: int,
    replication_factor: int | None,
    configs: dict[str, str] | None,
) -> bool:
    options = {
        "num_partitions": partition_count,
        "replication_factor": replication_factor or _BROKER_DEFAULT,
        "configs": configs or {},
    }
    try:
        admin.create_topics({name: options}, wait_for_metadata=True)
    except TopicAlreadyExistsError:
        return False
    except KafkaError as error:
        cause = get_error_description(error)
        raise ServiceError(f"{client_factory.service}: cannot create {name!r}: {cause}") from error
    return True


def _describe_topic(client_factory: KafkaClientFactory, name: str) -> Any:
    with closing(client_factory.create_admin()) as admin:
        [description] = client_factory.call_with_retry(
            f"describe {name!r}", lambda: admin.describe_topics([name])
        )
    return description
