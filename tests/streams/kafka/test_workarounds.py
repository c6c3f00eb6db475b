"""Each test asserts the kafka-python behavior that a workaround exists for, then the workaround.

If the first assertion fails after an upgrade, the workaround may be obsolete.
"""

import signal
import socketserver
from contextlib import closing, contextmanager
from threading import Thread
from unittest.mock import Mock

import pytest
from kafka import (
    ConsumerRebalanceListener,
    KafkaAdminClient,
    KafkaConsumer,
    KafkaProducer,
    TopicPartition,
)
from kafka.errors import (
    IllegalStateError,
    InvalidReplicationFactorError,
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
)

from codeword_streams.kafka import workarounds
from scripts.services import HOST, create_kafka_server, find_free_port
from tests.support.fault_injection import delay_group_join
from tests.support.polling import TIMEOUT_SECONDS, wait_until

REQUEST_TIMEOUT_MS = 300
SHORT_POLL_MS, LONG_POLL_MS = 100, 3000  # a delayed join takes 1 s
PARTITION = TopicPartition("posts", 0)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """A broker that auto-creates topics, unlike the shared one."""
    with create_kafka_server(tmp_path_factory.mktemp("kafka"), find_free_port()) as server:
        yield server


@pytest.fixture
def admin(broker):
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
        yield admin


@pytest.fixture
def offline_consumer():
    """A consumer of a closed port. With `api_version`, its constructor does not connect."""
    address = f"{HOST}:{find_free_port()}"
    with closing(KafkaConsumer(bootstrap_servers=address, api_version=(4, 0))) as consumer:
        consumer.assign([PARTITION])
        consumer.seek(PARTITION, 0)  # so that `position` does not request an offset
        yield consumer


@contextmanager
def pause_broker(broker):
    broker._process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        broker._process.send_signal(signal.SIGCONT)


def test_connect_client_raises_logged_cause():
    class DisconnectingHandler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65_536)

    with socketserver.TCPServer((HOST, 0), DisconnectingHandler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"{HOST}:{server.server_address[1]}"
        options = {"bootstrap_servers": address, "bootstrap_timeout_ms": 700}
        try:
            with pytest.raises(KafkaTimeoutError):
                KafkaAdminClient(**options)
            with pytest.raises(KafkaError, match="the broker closed the connection"):
                workarounds.connect_client(KafkaAdminClient, **options)
        finally:
            server.shutdown()


@pytest.mark.parametrize("method_name", ["position", "highwater"])
def test_revoked_partition_errors_cover_consumer_methods(
    offline_consumer, monkeypatch, method_name
):
    method = getattr(offline_consumer, method_name)
    with pytest.raises(workarounds.REVOKED_PARTITION_ERRORS):
        method(TopicPartition("posts", 1))
    # Simulate a revocation between the method's check and its lookup.
    monkeypatch.setattr(offline_consumer._subscription, "is_assigned", lambda _: True)
    with pytest.raises(KeyError):
        method(TopicPartition("posts", 1))


def test_seek_partition_translates_only_revocation_error(offline_consumer):
    revoked_partition = TopicPartition("posts", 1)
    with pytest.raises(ValueError, match="Unassigned partition"):
        offline_consumer.seek(revoked_partition, 0)
    with pytest.raises(IllegalStateError):
        workarounds.seek_partition(offline_consumer, revoked_partition, 0)
    with pytest.raises(ValueError, match="Offset"):
        workarounds.seek_partition(offline_consumer, PARTITION, -1)


@pytest.mark.integration
@pytest.mark.parametrize(
    "check_connection",
    [workarounds.check_bootstrap_connection, workarounds.check_leader_connections],
)
def test_connection_check_detects_outage_that_poll_ignores(broker, admin, check_connection):
    topic = check_connection.__name__
    admin.create_topics([topic], wait_for_metadata=True)
    with closing(KafkaConsumer(bootstrap_servers=broker.address)) as consumer:
        consumer.assign([TopicPartition(topic, 0)])
        check_connection(consumer, TIMEOUT_SECONDS * 1000)
        with pause_broker(broker):
            assert consumer.poll(REQUEST_TIMEOUT_MS) == {}
            with pytest.raises(KafkaError):
                check_connection(consumer, REQUEST_TIMEOUT_MS)


def test_call_with_timeout_propagates_error():
    with pytest.raises(ZeroDivisionError):
        workarounds.call_with_timeout(lambda: 1 / 0, TIMEOUT_SECONDS)


@pytest.mark.integration
def test_call_with_timeout_bounds_commit_that_ignores_max_block_ms(broker, admin):
    admin.create_topics(["transaction"], wait_for_metadata=True)
    producer = KafkaProducer(bootstrap_servers=broker.address, transactional_id="id")
    with closing(producer):
        producer.init_transactions()
        producer.begin_transaction()
        producer.send("transaction", b"value").get(TIMEOUT_SECONDS)
        producer.config["max_block_ms"] = 10
        with pause_broker(broker), pytest.raises(KafkaTimeoutError, match="no response within 1 s"):
            workarounds.call_with_timeout(producer.commit_transaction, 1)


@pytest.mark.integration
def test_closable_producer_stops_sender_with_unacknowledged_record(broker, admin):
    admin.create_topics(["close"], wait_for_metadata=True)
    producer = KafkaProducer(bootstrap_servers=broker.address)
    closable_producer = workarounds.ClosableProducer(bootstrap_servers=broker.address)
    for client in (producer, closable_producer):
        client.send("close", b"acknowledged").get(TIMEOUT_SECONDS)
    with closing(producer), pause_broker(broker):
        for client in (producer, closable_producer):
            client.send("close", b"unacknowledged")
        with pytest.raises(KafkaTimeoutError):
            producer.close(timeout=0)
        assert producer._sender.is_alive()
        closable_producer.close(timeout=0)
        wait_until(lambda: not closable_producer._sender.is_alive())


@pytest.mark.integration
def test_is_send_pending_distinguishes_wait_timeout_from_expiry(broker, admin):
    admin.create_topics(["pending"], wait_for_metadata=True)
    timeouts = {"request_timeout_ms": 3000, "delivery_timeout_ms": 3000, "linger_ms": 0}
    with closing(KafkaProducer(bootstrap_servers=broker.address, **timeouts)) as producer:
        producer.partitions_for("pending")
        with pause_broker(broker):
            future = producer.send("pending", b"value")
            with pytest.raises(KafkaTimeoutError):
                future.get(0)
            assert workarounds.is_send_pending(future)
            with pytest.raises((KafkaTimeoutError, RequestTimedOutError)):
                future.get(TIMEOUT_SECONDS)
            assert not workarounds.is_send_pending(future)


@pytest.mark.integration
def test_get_error_description_omits_request_dump(admin):
    with pytest.raises(InvalidReplicationFactorError) as raised:
        admin.create_topics({"replicated": {"num_partitions": 1, "replication_factor": 2}})
    assert "CreateTopicsRequest" in str(raised.value)
    description = workarounds.get_error_description(raised.value)
    assert "replication" in description.lower()
    assert "CreateTopicsRequest" not in description


@pytest.mark.integration
def test_request_topic_creation_creates_missing_topic(broker, admin):
    assert "missing" not in admin.list_topics()
    with closing(KafkaProducer(bootstrap_servers=broker.address)) as producer:
        workarounds.request_topic_creation(producer, "missing")
    assert "missing" in admin.list_topics()


@pytest.mark.integration
def test_request_rejoin_completes_join_that_outlasts_poll(broker, admin, monkeypatch):
    admin.create_topics({"rejoin": {"num_partitions": 1}}, wait_for_metadata=True)
    listener = Mock(ConsumerRebalanceListener)
    options = {"group_id": "group", "metadata_max_age_ms": 500}
    with closing(KafkaConsumer(bootstrap_servers=broker.address, **options)) as consumer:

        def poll_until(condition, timeout_ms):
            wait_until(lambda: consumer.poll(timeout_ms) or condition())

        consumer.subscribe(["rejoin"], listener=listener)
        poll_until(consumer.assignment, LONG_POLL_MS)
        listener.reset_mock()
        delay_group_join(monkeypatch.setattr)
        admin.create_partitions({"rejoin": 2})
        poll_until(lambda: listener.on_partitions_revoked.called, SHORT_POLL_MS)
        wait_until(lambda: consumer._coordinator._join_task.is_done)
        for _ in range(5):
            consumer.poll(SHORT_POLL_MS)
        assert not listener.on_partitions_assigned.called

        workarounds.request_rejoin(consumer)
        poll_until(lambda: len(consumer.assignment()) == 2, LONG_POLL_MS)
