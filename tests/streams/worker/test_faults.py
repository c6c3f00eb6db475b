import socket

import pytest

from scripts.services import find_free_port
from tests.support.cli import run_cli
from tests.support.polling import wait_until
from tests.support.posts import CODED_TEXT

pytestmark = pytest.mark.integration


def build_coded_posts(post_ids):
    return [{"id": post_id, "text": CODED_TEXT} for post_id in post_ids]


def read_delivered_ids(kafka_harness):
    return sorted(int(result["id"]) for _, result in kafka_harness.read_results())


def test_worker_sigterm_causes_no_loss_or_duplicates(kafka_harness):
    kafka_harness.create_topics(partition_count=2)
    kafka_harness.produce(*build_coded_posts(range(600)))
    first_worker = kafka_harness.start_worker("--batch-size", 3)
    wait_until(kafka_harness.redis.dbsize)
    assert first_worker.stop() == 0
    assert kafka_harness.count_committed() == len(read_delivered_ids(kafka_harness))

    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(600)
    assert read_delivered_ids(kafka_harness) == list(range(600))


def test_worker_join_and_leave_loses_nothing(kafka_harness):
    kafka_harness.create_topics(partition_count=4)
    first_worker = kafka_harness.start_worker("--batch-wait-ms", 3000)
    wait_until(lambda: first_worker.read_events("assigned"))
    second_worker, sent_count = kafka_harness.start_worker(), 0

    def produce_and_check_assignment():
        nonlocal sent_count
        kafka_harness.produce(*build_coded_posts(range(sent_count, sent_count + 20)))
        sent_count += 20
        return second_worker.read_events("assigned")

    wait_until(produce_and_check_assignment)
    produce_and_check_assignment()
    assert second_worker.stop() == 0
    kafka_harness.wait_until_committed(sent_count)
    assert set(read_delivered_ids(kafka_harness)) == set(range(sent_count))


def test_worker_commits_nothing_during_redis_outage(kafka_harness, redis):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker()
    wait_until(lambda: worker.read_events("started"))
    redis.stop()
    kafka_harness.produce(*build_coded_posts([1]))
    wait_until(lambda: worker.get_metric("codeword_waiting", service="redis") == 1)
    assert kafka_harness.count_committed() == 0
    assert worker.get_probe_statuses() == (200, 503)

    redis.start()
    kafka_harness.wait_until_committed(1)
    assert list(kafka_harness.read_stored_results()) == [":1"]
    assert worker.get_metric("codeword_waiting", service="redis") == 0


def test_worker_logs_topic_of_failed_transaction(kafka_harness):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker("--exactly-once")
    wait_until(lambda: worker.read_events("started"))
    kafka_harness.delete_topic(kafka_harness.output_topic)
    kafka_harness.produce(*build_coded_posts([1]))
    [event, *_] = wait_until(lambda: worker.read_events("batch lost"))
    assert kafka_harness.output_topic in event["cause"]
    assert (kafka_harness.count_committed(), kafka_harness.read_stored_results()) == (0, {})


def test_worker_commits_nothing_while_send_fails(kafka_harness):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker()
    wait_until(lambda: worker.read_events("started"))
    kafka_harness.delete_topic(kafka_harness.output_topic)
    kafka_harness.produce(*build_coded_posts([1]))
    wait_until(
        lambda: any(
            kafka_harness.output_topic in event["task"] for event in worker.read_events("waiting")
        )
    )
    assert worker.stop() == 3
    assert (kafka_harness.count_committed(), kafka_harness.read_stored_results()) == (0, {})


def test_worker_resumes_consuming_after_broker_restart(kafka_harness, kafka):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker()
    kafka_harness.produce(*build_coded_posts([1]))
    kafka_harness.wait_until_committed(1)
    kafka.stop()
    try:
        wait_until(lambda: worker.get_metric("codeword_waiting", service="kafka") == 1)
        assert worker.get_probe_statuses() == (200, 503)
    finally:
        kafka.start()
    wait_until(lambda: worker.read_events("recovered"))
    kafka_harness.produce(*build_coded_posts([2]))
    kafka_harness.wait_until_committed(2)
    assert set(read_delivered_ids(kafka_harness)) == {1, 2}


def test_worker_reports_missing_topic(kafka_harness):
    kafka_harness.create_topics()
    result = run_cli("run", *kafka_harness.worker_options, "--output-topic", "absent")
    assert result.returncode == 3
    assert "no topic 'absent'" in result.stderr


@pytest.mark.parametrize(
    ("option", "address", "service"),
    [("--brokers", "127.0.0.1:{}", "Kafka"), ("--redis", "redis://:s3cret@127.0.0.1:{}", "Redis")],
)
def test_worker_exits_3_with_one_line_if_service_is_unreachable(
    kafka_harness, option, address, service
):
    kafka_harness.create_topics()
    port = find_free_port()
    unreachable_options = [option, address.format(port), "--connect-timeout", 0]
    result = run_cli("run", *kafka_harness.worker_options, *unreachable_options)
    [line] = result.stderr.splitlines()
    assert line.startswith(f"codeword: {service} at 127.0.0.1:{port}: cannot connect")
    assert "s3cret" not in line
    assert result.returncode == 3


def test_worker_reports_metrics_port_in_use(kafka_harness):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_cli(
            "run", *kafka_harness.worker_options, "--metrics-port", listener.getsockname()[1]
        )
    assert result.returncode == 2
    assert "cannot serve metrics" in result.stderr
