import json

import pytest

from tests.support.cli import format_jsonl, parse_jsonl, run_cli
from tests.support.polling import wait_until
from tests.support.posts import CODED_TEXT, LITERAL_TEXT, VARIED_TEXTS

pytestmark = pytest.mark.integration


def test_worker_output_matches_scan_in_topic_and_store(kafka_harness):
    posts = [
        {"id": index, "source": "a forum", "created_at": 1799056800 + index, "text": text}
        for index, text in enumerate(VARIED_TEXTS)
    ]
    kafka_harness.create_topics(partition_count=3)
    for index, compression in enumerate([None, "gzip", "snappy", "lz4", "zstd"]):
        kafka_harness.produce(*posts[index::5], compression=compression)
    worker = kafka_harness.start_worker("--batch-size", 50, "--ttl", 5000)
    kafka_harness.wait_until_committed(len(posts))

    scan_results = parse_jsonl(
        run_cli("scan", "--device", "cpu", stdin=format_jsonl(*posts)).stdout
    )
    expected = {f"a%20forum:{result['id']}": result for result in scan_results}
    assert expected
    assert sorted(kafka_harness.read_results()) == sorted(expected.items())
    assert kafka_harness.read_stored_results() == expected
    assert 0 < kafka_harness.redis.ttl(f"codeword:post:{min(expected)}") <= 5000

    wait_until(lambda: worker.get_metric("codeword_latency_seconds_count") == len(posts))
    assert worker.get_metric("codeword_posts_total") == len(posts)
    assert worker.get_metric("codeword_candidates_total") >= len(posts)
    drug_flag_count = sum(
        flag["category"] == "drug" for result in scan_results for flag in result["flags"]
    )
    assert worker.get_metric("codeword_flags_total", category="drug") == drug_flag_count
    batch_count = worker.get_metric("codeword_batch_size_count")
    assert worker.get_metric("codeword_batch_size_bucket", le="50.0") == batch_count
    wait_until(lambda: worker.get_metric("codeword_consumer_lag", partition="0") == 0)
    assert worker.stop() == 0


def test_worker_lag_counts_unread_records(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce({"text": "hello"}, {"text": CODED_TEXT}, *[{"text": "hello"}] * 8)
    kafka_harness.redis.config_set("maxmemory", 1)  # blocks the worker at the second post
    worker = kafka_harness.start_worker("--batch-size", 1)
    wait_until(lambda: worker.read_events("waiting"))
    assert worker.get_metric("codeword_consumer_lag", partition="0") == 9
    assert "smoked" not in worker.log_path.read_text()


def test_worker_defaults_id_and_time_from_record(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce({"text": CODED_TEXT}, key=b"k/1", timestamp_ms=1_700_000_000_250)
    kafka_harness.produce({"text": CODED_TEXT})
    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(2)
    (key, keyed), (_, unkeyed) = kafka_harness.read_results()
    assert (key, keyed["id"], unkeyed["id"]) == (
        ":k%2F1",
        "k/1",
        f"{kafka_harness.input_topic}:0:1",
    )
    assert keyed["created_at"] == "2023-11-14T22:13:20.250000Z"


def test_worker_handles_unusual_ids_timestamps_and_long_posts(kafka_harness):
    kafka_harness.create_topics()
    timestamps = ["2023-11-14T23:13:20+01:00", 1700000000, 1700000000000, "soon"]
    identifiers = [("a:b", "c"), ("a", "b:c"), (None, 2**63 + 1), (None, "undated")]
    posts = (
        {"source": source, "id": post_id, "created_at": timestamp, "text": CODED_TEXT}
        for (source, post_id), timestamp in zip(identifiers, timestamps, strict=True)
    )
    long_post = {"id": "long", "text": "weed " * 180_000}
    kafka_harness.produce(*posts, long_post, timestamp_ms=1700000000000)
    kafka_harness.start_worker("--threshold", 0)
    kafka_harness.wait_until_committed(5)
    stored_results = kafka_harness.read_stored_results()
    assert stored_results.keys() == {"a%3Ab:c", "a:b%3Ac", f":{2**63 + 1}", ":undated", ":long"}
    assert {result["created_at"] for result in stored_results.values()} == {"2023-11-14T22:13:20Z"}
    assert (
        len(stored_results[":long"]["flags"]) + stored_results[":long"]["flags_omitted"] == 180_000
    )


def test_worker_dead_letters_invalid_records_and_continues(kafka_harness):
    invalid_values = [
        b"\xff\xfe",
        b'{"text": "private',
        b"[1]",
        b"{}",
        b'{"text": 7}',
        b"[" * 100_000,
    ]
    kafka_harness.create_topics()
    kafka_harness.produce(*invalid_values, key=b"key", headers=[("trace", b"t1")])
    kafka_harness.produce(rb'{"id": "last", "text": "%s \ud83d"}' % CODED_TEXT.encode())
    worker = kafka_harness.start_worker()
    kafka_harness.wait_until_committed(len(invalid_values) + 1)

    dead_letters = kafka_harness.read_topic(kafka_harness.dead_letter_topic)
    assert [(record.key, record.value) for record in dead_letters] == [
        (b"key", value) for value in invalid_values
    ]
    headers = dict(dead_letters[1].headers)
    assert (headers["codeword.reason"], headers["codeword.offset"]) == (b"not valid JSON", b"1")
    assert headers["trace"] == b"t1"
    assert list(kafka_harness.read_stored_results()) == [":last"]
    wait_until(lambda: worker.get_metric("codeword_dead_letters_total") == len(invalid_values))
    assert "private" not in worker.log_path.read_text()


@pytest.mark.parametrize("mode", ["--no-exactly-once", "--exactly-once"])
def test_worker_dead_letters_oversized_records_and_continues(kafka_harness, mode):
    kafka_harness.create_topics(
        max_bytes={kafka_harness.output_topic: 3000, kafka_harness.dead_letter_topic: 3000}
    )
    long_post = json.dumps({"id": "long", "text": f"{CODED_TEXT}. " * 30}).encode()
    kafka_harness.produce(b"x" * 5000, long_post, {"id": "last", "text": CODED_TEXT})
    kafka_harness.start_worker("--threshold", 0, mode)
    kafka_harness.wait_until_committed(3)
    dead_letters = {
        dict(record.headers)["codeword.offset"]: record
        for record in kafka_harness.read_topic(kafka_harness.dead_letter_topic)
    }
    assert dict(dead_letters[b"0"].headers)["codeword.omitted"] == b"true"
    assert dead_letters[b"1"].value == long_post
    assert (
        [key for key, _ in kafka_harness.read_results()]
        == list(kafka_harness.read_stored_results())
        == [":last"]
    )


@pytest.mark.parametrize("batch_size", [1, 500])
def test_worker_retracts_flags_on_edit_and_deletion(kafka_harness, batch_size):
    kafka_harness.create_topics()
    for post_id in ("edited", "deleted", "tombstoned", "kept"):
        kafka_harness.produce(
            {"id": post_id, "source": "s", "text": CODED_TEXT}, key=f"row-{post_id}".encode()
        )
    kafka_harness.produce({"id": "edited", "source": "s", "text": LITERAL_TEXT})
    kafka_harness.produce({"id": "deleted", "source": "s", "deleted": True})
    kafka_harness.produce(None, None, key=b"row-tombstoned")
    kafka_harness.produce(None, key=b"row-unknown")
    kafka_harness.produce({"id": "never flagged", "deleted": True})
    kafka_harness.start_worker("--batch-size", batch_size)
    kafka_harness.wait_until_committed(10)

    retractions = [
        (key, result["source"], result["id"], result["flags"])
        for key, result in kafka_harness.read_results()[4:]
    ]
    assert retractions == [
        (f"s:{post_id}", "s", post_id, []) for post_id in ("edited", "deleted", "tombstoned")
    ]
    assert list(kafka_harness.read_stored_results()) == ["s:kept"]
    assert kafka_harness.read_topic(kafka_harness.dead_letter_topic) == []
