import pytest

from codeword import InputError
from codeword_streams.config import KafkaSecurityConfig, RedisConfig, TopicConfig
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.retry import RetryPolicy
from codeword_streams.store.flag_store import FlagStore


def test_topic_config_rejects_duplicate_names():
    with pytest.raises(InputError, match="must all differ"):
        TopicConfig(input="flags")


@pytest.mark.parametrize("name", ["", "..", "two words"])
def test_topic_config_rejects_invalid_name(name):
    with pytest.raises(InputError, match="topic name must be"):
        TopicConfig(input=name)


@pytest.mark.parametrize("brokers", ["", "localhost:port", "localhost:70000", "a..b:1"])
def test_client_factory_rejects_malformed_address(brokers):
    with pytest.raises(InputError, match="host:port"):
        KafkaClientFactory(brokers, KafkaSecurityConfig(), RetryPolicy(0))


@pytest.mark.parametrize("url", ["http://localhost", "redis://user:s3cret/x@localhost"])
def test_flag_store_rejects_malformed_url_without_quoting_it(url):
    with pytest.raises(
        InputError, match=r"^--redis must be a URL of the form redis://host:6379/0$"
    ):
        FlagStore(RedisConfig(url), RetryPolicy(0))
