"""Duplicate, late and out-of-order records."""

import signal
from pathlib import Path

import pytest

from tests.support.fault_injection import build_faulty_command
from tests.support.polling import TIMEOUT_SECONDS, wait_until
from tests.support.posts import CODED_TEXT, LITERAL_TEXT

pytestmark = pytest.mark.integration

BOTH_MODES = pytest.mark.parametrize("mode", ["--no-exactly-once", "--exactly-once"])


def read_flag_states(kafka_harness):
    return [(key, bool(result["flags"])) for key, result in kafka_harness.read_results()]


@BOTH_MODES
def test_worker_killed_before_commit_loses_no_flag_or_retraction(kafka_harness, mode):
    kafka_harness.create_topics()
    kafka_harness.produce({"id": "old", "text": CODED_TEXT}, key=b"old")
    first_worker = kafka_harness.start_worker(mode)
    kafka_harness.wait_until_committed(1)
    first_worker.stop()
    kafka_harness.produce({"id": "new", "text": CODED_TEXT})
    kafka_harness.produce(None, key=b"old")
    killed_worker = kafka_harness.start_worker(
        mode, program=build_faulty_command("kill_before_commit")
    )
    assert killed_worker.process.wait(TIMEOUT_SECONDS) == -signal.SIGKILL

    kafka_harness.start_worker(mode)
    kafka_harness.wait_until_committed(3)
    expected = [(":old", True), *[(":new", True), (":old", False)] * (1 + ("no" in mode))]
    wait_until(lambda: read_flag_states(kafka_harness) == expected)
    assert list(kafka_harness.read_stored_results()) == [":new"]


@BOTH_MODES
def test_worker_resumed_after_eviction_overwrites_nothing(kafka_harness, mode):
    kafka_harness.create_topics()
    kafka_harness.produce({"id": 1, "text": CODED_TEXT})
    paused_worker = kafka_harness.start_worker(
        mode, program=build_faulty_command("pause_before_send")
    )
    wait_until(lambda: ") T " in Path(f"/proc/{paused_worker.process.pid}/stat").read_text())
    kafka_harness.produce({"id": 1, "text": LITERAL_TEXT})
    kafka_harness.start_worker(mode)
    kafka_harness.wait_until_committed(2)

    paused_worker.process.send_signal(signal.SIGCONT)
    assert paused_worker.stop() == 0
    assert (kafka_harness.read_stored_results(), kafka_harness.count_committed()) == ({}, 2)
    assert read_flag_states(kafka_harness) == [(":1", True), (":1", False)] * (1 + ("no" in mode))


def test_worker_orders_by_offset_within_partition(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce({"id": 1, "text": CODED_TEXT}, timestamp_ms=1_700_000_002_000)
    kafka_harness.produce({"id": 1, "text": LITERAL_TEXT}, timestamp_ms=1_700_000_001_000)
    for _ in range(2):
        kafka_harness.switch_group()
        kafka_harness.start_worker("--batch-size", 1)
        kafka_harness.wait_until_committed(2)
    assert read_flag_states(kafka_harness) == [(":1", True), (":1", False), (":1", False)]


def test_worker_orders_by_timestamp_across_partitions(kafka_harness):
    kafka_harness.create_topics(partition_count=2)
    kafka_harness.start_worker("--threshold", 0)
    later_posts = [{"id": "edited", "text": f"{CODED_TEXT}!"}, {"id": "deleted", "deleted": True}]
    kafka_harness.produce(*later_posts, partition=0, timestamp_ms=1_700_000_002_000)
    kafka_harness.wait_until_committed(2)
    earlier_posts = [{"id": post["id"], "text": CODED_TEXT} for post in later_posts]
    kafka_harness.produce(*earlier_posts, partition=1, timestamp_ms=1_700_000_001_000)
    kafka_harness.wait_until_committed(4)
    [(key, result)] = kafka_harness.read_results()
    assert kafka_harness.read_stored_results() == {key: result}
    assert result["flags"][0]["context"].endswith("!")


def test_worker_accepts_lower_offsets_from_recreated_topic(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce({"text": "hello"}, {"id": 1, "text": CODED_TEXT})
    first_worker = kafka_harness.start_worker()
    kafka_harness.wait_until_committed(2)
    first_worker.stop()
    for topic in (
        kafka_harness.input_topic,
        kafka_harness.output_topic,
        kafka_harness.dead_letter_topic,
    ):
        kafka_harness.delete_topic(topic)
    kafka_harness.create_topics()
    kafka_harness.switch_group()
    kafka_harness.produce({"id": 1, "text": LITERAL_TEXT})
    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(1)
    assert kafka_harness.read_stored_results() == {}


def test_worker_retracts_document_with_evicted_version(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.redis.set("codeword:post::1", b"{}")
    kafka_harness.produce({"id": 1, "text": LITERAL_TEXT})
    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(1)
    assert (read_flag_states(kafka_harness), kafka_harness.read_stored_results()) == (
        [(":1", False)],
        {},
    )


def test_worker_rescans_from_time_once(kafka_harness, write_file):
    kafka_harness.create_topics()
    for post_id in (1, 2):
        post = {"id": post_id, "text": "zorb"}
        kafka_harness.produce(post, timestamp_ms=1_700_000_000_000 + 1000 * post_id)
    first_worker = kafka_harness.start_worker()
    kafka_harness.wait_until_committed(2)
    first_worker.stop()

    lexicon = write_file("extra.csv", "term,category\nzorb,drug\n")
    rescan_options = [
        "--extra-lexicon",
        lexicon,
        "--threshold",
        0,
        "--from-time",
        "2023-11-14T22:13:21.5Z",
    ]
    for committed_count in (3, 4):
        worker = kafka_harness.start_worker(*rescan_options)
        kafka_harness.produce({"text": "hello"})
        kafka_harness.wait_until_committed(committed_count)
        worker.stop()
    assert read_flag_states(kafka_harness) == [(":2", True)]
