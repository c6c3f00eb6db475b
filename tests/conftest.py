import os
from contextlib import closing

import pytest
from hypothesis import settings

from codeword import Detector
from scripts.services import create_kafka_server, create_redis_server, find_free_port

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")

# Parallel tests would oversubscribe the CPU if each one used every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

for name in [name for name in os.environ if name.startswith("CODEWORD_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def detector():
    return Detector.load(device="cpu")


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """Start one broker per session. If it cannot start, its tests fail rather than skip."""
    with create_kafka_server(
        tmp_path_factory.mktemp("kafka"), find_free_port(), auto_create_topics=False
    ) as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with create_redis_server(tmp_path, find_free_port()) as server:
        yield server


@pytest.fixture
def kafka_harness(kafka, redis, tmp_path):
    from tests.support.kafka_harness import KafkaHarness

    with closing(KafkaHarness(kafka, redis, tmp_path)) as harness:
        yield harness
