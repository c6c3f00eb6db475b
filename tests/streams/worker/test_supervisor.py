"""`run --consumers`: several processes that share one encoder."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.cli import format_jsonl, parse_jsonl, run_cli
from tests.support.fault_injection import build_faulty_command
from tests.support.polling import TIMEOUT_SECONDS, wait_until
from tests.support.posts import VARIED_TEXTS

pytestmark = pytest.mark.integration

POSTS = [
    {"id": index, "created_at": 1799056800, "text": text} for index, text in enumerate(VARIED_TEXTS)
]


def start_supervisor(kafka_harness, *arguments, **kwargs):
    kafka_harness.create_topics(partition_count=4)
    supervisor = kafka_harness.start_worker("--consumers", 2, *arguments, **kwargs)

    def get_balanced_assignments():
        assignments = {
            event["pid"]: event["partitions"] for event in supervisor.read_events("assigned")
        }
        return assignments if list(map(len, assignments.values())) == [2, 2] else None

    return supervisor, list(wait_until(get_balanced_assignments))


def has_exited(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except FileNotFoundError, ProcessLookupError:
        return True


def test_supervisor_output_matches_scan_and_aggregates_metrics(kafka_harness):
    supervisor, consumer_pids = start_supervisor(kafka_harness)
    for partition in range(4):
        kafka_harness.produce(*POSTS[partition::4], partition=partition)
    kafka_harness.wait_until_committed(len(POSTS))
    scan_results = parse_jsonl(
        run_cli("scan", "--device", "cpu", stdin=format_jsonl(*POSTS)).stdout
    )
    assert kafka_harness.read_stored_results() == {
        f":{result['id']}": result for result in scan_results
    }
    assert len(kafka_harness.read_results()) == len(scan_results)

    for label in "01":
        wait_until(
            lambda label=label: supervisor.get_metric("codeword_posts_total", consumer=label) == 150
        )
        assert supervisor.get_metric("codeword_encoded_total", consumer=label) > 0
    assert supervisor.get_probe_statuses() == (200, 200)
    assert supervisor.stop() == 0
    assert all(map(has_exited, consumer_pids))


def test_supervisor_runs_torch_without_loading_it_in_consumers(kafka_harness):
    supervisor, consumer_pids = start_supervisor(
        kafka_harness, "--no-gate", program=build_faulty_command("use_torch_on_cpu")
    )
    kafka_harness.produce(*POSTS)
    kafka_harness.wait_until_committed(len(POSTS))
    assert "with torch" in supervisor.read_events("scoring")[0]["runs_on"]
    assert not any("libtorch" in Path(f"/proc/{pid}/maps").read_text() for pid in consumer_pids)
    scan_results = parse_jsonl(
        run_cli("scan", "--device", "cpu", "--no-gate", stdin=format_jsonl(*POSTS)).stdout
    )
    assert (
        len(
            kafka_harness.read_stored_results().keys()
            ^ {f":{result['id']}" for result in scan_results}
        )
        <= 3
    )


@pytest.mark.parametrize("killed_process", ["consumer", "supervisor"])
def test_supervisor_stops_all_processes_without_loss_if_one_is_killed(
    kafka_harness, killed_process
):
    supervisor, consumer_pids = start_supervisor(
        kafka_harness, "--batch-size", 2, "--threshold", 0, "--no-gate"
    )
    kafka_harness.produce(*POSTS)
    wait_until(kafka_harness.redis.dbsize)
    os.kill(
        consumer_pids[0] if killed_process == "consumer" else supervisor.process.pid, signal.SIGKILL
    )
    assert supervisor.process.wait(TIMEOUT_SECONDS) == (
        3 if killed_process == "consumer" else -signal.SIGKILL
    )
    wait_until(lambda: all(map(has_exited, consumer_pids)))
    assert kafka_harness.count_committed() <= len(kafka_harness.read_stored_results())

    kafka_harness.start_worker("--threshold", 0)
    kafka_harness.wait_until_committed(len(POSTS))
    assert len(kafka_harness.read_stored_results()) == len(POSTS)


@pytest.mark.parametrize(
    ("option", "value", "message", "exit_code"),
    [
        ("--output-topic", "absent", "no topic 'absent'", 3),
        ("--redis", "a://b", "must be a URL", 2),
    ],
)
def test_supervisor_propagates_consumer_startup_failure(
    kafka_harness, option, value, message, exit_code
):
    kafka_harness.create_topics()
    result = run_cli("run", *kafka_harness.worker_options, "--consumers", 2, option, value)
    assert result.returncode == exit_code
    assert message in result.stderr
