"""Create the output topics of `codeword trends`. Faust would use one replica and no expiry."""

from contextlib import closing
from functools import partial

from codeword_streams.config import TrendsConfig
from codeword_streams.kafka.admin import (
    create_topic,
    get_partition_count,
    list_topics,
    require_topics,
)
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.trends.faust_workarounds import get_changelog_topic_name
from codeword_streams.trends.window_counts import RETAINED_WINDOW_COUNT

TABLE_NAME = "sightings"
"""The table of flag events. Its name is part of the changelog topic's, so it must not change."""

_SECONDS_PER_HOUR = 3600


def prepare_topics(client_factory: KafkaClientFactory, config: TrendsConfig) -> None:
    """Create the spikes and changelog topics of `config` through `client_factory`, if missing.

    The changelog is given at least as many partitions as the flags topic, because a post's event
    is written to the same partition index as its result.
    """
    require_topics(client_factory, [config.flags_topic])
    changelog_topic = get_changelog_topic_name(config.group, TABLE_NAME)
    retention_seconds = max(
        24 * _SECONDS_PER_HOUR, 2 * RETAINED_WINDOW_COUNT * config.window_seconds
    )
    changelog_configs = {
        "cleanup.policy": "compact,delete",
        "retention.ms": str(1000 * retention_seconds),
        "segment.ms": str(1000 * _SECONDS_PER_HOUR),
    }
    with closing(client_factory.create_admin()) as admin:
        existing_topics = list_topics(client_factory, admin)
        partition_count = get_partition_count(client_factory, config.flags_topic)
        if config.spikes_topic not in existing_topics:
            create_topic(client_factory, config.spikes_topic, 1)
        if changelog_topic not in existing_topics:
            create_topic(
                client_factory, changelog_topic, partition_count, configs=changelog_configs
            )
        elif get_partition_count(client_factory, changelog_topic) < partition_count:
            add_partitions = partial(admin.create_partitions, {changelog_topic: partition_count})
            client_factory.call_with_retry(f"add partitions to {changelog_topic!r}", add_partitions)
