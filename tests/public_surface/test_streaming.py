"""Kafka records, Redis entries, metrics and log events of the worker and of `trends`."""

import json
import re
from contextlib import closing

import pytest
from kafka import KafkaConsumer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cli import CLI_PATH
from tests.support.polling import wait_until

pytestmark = pytest.mark.integration

TEXT = "smoked ice all night and I still can't sleep"
TIMESTAMP_MS = 1_700_000_400_000
LEXICON = "term,category,meanings\nice,drug,methamphetamine\n"


def describe_metrics(process):
    """Map each `codeword_*` metric of `process` to its type, label names and buckets."""
    metrics = {}
    for family in text_string_to_metric_families(process.get("/metrics")[1]):
        if family.name.startswith("codeword_") and not family.name.endswith("_created"):
            labels = [sample.labels for sample in family.samples]
            label_names = sorted({name for sample in labels for name in sample} - {"le"})
            buckets = dict.fromkeys(sample["le"] for sample in labels if "le" in sample)
            name = family.name + ("_total" if family.type == "counter" else "")
            metrics[name] = " ".join([f"{family.type}{{{','.join(label_names)}}}", *buckets])
    return metrics


def normalize_ids(text, kafka_harness):
    """Replace the random group name and topic id in `text` with placeholders."""
    text = text.replace(kafka_harness.group, "<group>")
    return re.sub(r"^[\w-]{22,36}(?=/\d+ )", "<topic id>", text)


def describe_records(kafka_harness, topic):
    """Return the key and the headers of each record. A reason is an error message, so is masked."""
    return [
        {"key": record.key and record.key.decode()}
        | {
            name: "<text>"
            if name == "codeword.reason"
            else normalize_ids(value.decode(), kafka_harness)
            for name, value in record.headers
        }
        for record in kafka_harness.read_topic(topic)
    ]


def create_result(post_id, window_index):
    """Create a flags-topic record in the 600-second window `window_index`."""
    flag = {"start": 0, "end": 3, "text": "ice", "term": "ice", "category": "drug", "score": 0.9}
    flag |= {"meaning": "methamphetamine", "flagged": True, "meanings": [], "context": "ice"}
    created_at = f"2023-11-14T{10 + window_index // 6}:{window_index % 6}0:00Z"
    result = {"schema": 1, "id": post_id, "source": "forum", "created_at": created_at}
    return result | {"model": "m", "lexicon": "l", "flags_omitted": 0, "flags": [flag]}


@pytest.fixture(scope="module")
def lexicon_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("worker") / "lexicon.csv"
    path.write_text(LEXICON)
    return path


@pytest.fixture(scope="module")
def worker(module_harness, lexicon_path):
    """Start a worker and wait until it has written flags, a retraction and dead letters."""
    kafka_harness = module_harness
    kafka_harness.create_topics(max_bytes={kafka_harness.dead_letter_topic: 3000})
    records = [
        (b"key-1", {"id": "a/1", "source": "night owls", "text": TEXT}),
        (b"key-2", {"text": TEXT}),
        (b"key-2", None),
        (b"key-3", b"not JSON"),
        (b"key-4", {"padding": "x" * 5000}),
    ]
    for index, (key, value) in enumerate(records):
        headers = [("trace", b"1")]
        kafka_harness.produce(value, key=key, timestamp_ms=TIMESTAMP_MS + index, headers=headers)
    options = ["--lexicon", lexicon_path, "--from-time", "2023-01-01T00:00Z", "--exactly-once"]
    worker = kafka_harness.start_worker(*options)
    kafka_harness.wait_until_committed(len(records))
    return worker


def test_worker_metrics_keep_names_labels_and_buckets(worker, assert_snapshot):
    wait_until(lambda: worker.get_metric("codeword_consumer_lag", partition="0") is not None)
    wait_until(lambda: worker.get_metric("codeword_flag_sources_total", source="night owls"))
    assert_snapshot("worker metrics", describe_metrics(worker))
    for service in ("kafka", "redis"):
        assert worker.get_metric("codeword_waiting", service=service) == 0
    assert (
        worker.get_metric("codeword_flag_meanings_total", category="drug", meaning="(unsure)") == 0
    )
    assert [worker.get(path)[0] for path in ("/healthz", "/readyz")] == [200, 200]


def test_worker_records_keep_keys_and_headers(worker, module_harness, assert_snapshot):
    kafka_harness = module_harness
    assert_snapshot("flags topic", describe_records(kafka_harness, kafka_harness.output_topic))
    assert_snapshot(
        "dead-letter topic", describe_records(kafka_harness, kafka_harness.dead_letter_topic)
    )


def test_worker_redis_entries_keep_keys_and_types(worker, module_harness, assert_snapshot):
    redis, entries = module_harness.redis, {}
    for key in map(bytes.decode, redis.scan_iter()):
        assert redis.ttl(key) > 0
        if key.startswith("codeword:post:"):
            value = sorted(json.loads(redis.get(key)))
        elif redis.type(key) == b"string":
            value = normalize_ids(redis.get(key).decode(), module_harness)
        else:
            value = [member.decode() for member in redis.zrange(key, 0, -1)]
        entries[key] = [redis.type(key).decode(), value]
    assert_snapshot("Redis entries", entries)


def test_worker_keeps_offset_metadata_and_transactional_id(
    worker, module_harness, kafka, assert_snapshot
):
    kafka_harness = module_harness
    with closing(
        KafkaConsumer(bootstrap_servers=kafka.address, group_id=kafka_harness.group)
    ) as client:
        committed = client.committed(TopicPartition(kafka_harness.input_topic, 0), metadata=True)
    assert_snapshot("offset metadata", committed.metadata)
    # Each record key of the internal topic contains a transactional id.
    keys = [record.key for record in kafka_harness.read_topic("__transaction_state")]
    assert any(key[4:].startswith(f"{kafka_harness.group}-".encode()) for key in keys)


def test_worker_logs_reload_failed_event(worker, lexicon_path, assert_keys):
    lexicon_path.write_text(f"{LEXICON}snow,unknown-category,\n")
    [event, *_] = wait_until(lambda: worker.read_events("reload failed"))
    assert event["level"] == "error"
    assert_keys("log event: reload failed", event)


def test_worker_logs_waiting_event(kafka_harness, closed_address, assert_keys):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker("--redis", closed_address, "--connect-timeout", 600)
    [event, *_] = wait_until(lambda: worker.read_events("waiting"))
    assert event["level"] == "warning"
    assert_keys("log event: waiting", event)


def test_dlq_commands_keep_keys_headers_and_group(
    worker, module_harness, invoke_cli, write_file, assert_keys, assert_snapshot
):
    kafka_harness = module_harness
    # A separate input topic keeps the replayed records from the shared worker.
    replay_topic = f"{kafka_harness.group}.replay"
    options = [*kafka_harness.options, "--input-topic", replay_topic]
    invoke_cli("topics", "create", *options, "--partitions=1")
    options += ["--group", kafka_harness.group]

    rows = [json.loads(line) for line in invoke_cli("dlq", "list", *options).splitlines()]
    assert_keys("dlq list", rows)
    topic = kafka_harness.dead_letter_topic
    assert rows[0]["letter"] == f"{topic}:0:{kafka_harness.read_topic(topic)[0].offset}"
    assert rows[0]["from"] == f"{kafka_harness.input_topic}:0:3"

    repairs = write_file("repairs.jsonl", json.dumps(rows[0] | {"value": {"text": TEXT}}))
    invoke_cli("dlq", "replay", "--repairs", repairs, *options)
    assert_snapshot("replayed records", describe_records(kafka_harness, replay_topic))
    assert json.loads(kafka_harness.read_topic(replay_topic)[0].value) == {"text": TEXT}
    assert (
        kafka_harness.count_committed(
            f"{kafka_harness.group}.replayed", kafka_harness.dead_letter_topic
        )
        > 0
    )


def test_worker_metrics_label_excess_sources_as_other(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce(*({"id": 1, "source": f"forum-{n}", "text": TEXT} for n in range(51)))
    worker = kafka_harness.start_worker()
    assert (
        wait_until(lambda: worker.get_metric("codeword_flag_sources_total", source="(other)")) == 1
    )


def test_send_keeps_record_key_and_value(kafka_harness, invoke_cli, write_file):
    kafka_harness.create_topics()
    post = {"id": "a:1", "text": TEXT, "source": "night owls", "created_at": "2023-11-14T10:00:00Z"}
    invoke_cli("send", write_file("posts.jsonl", json.dumps(post)), *kafka_harness.options)
    [record] = kafka_harness.read_topic(kafka_harness.input_topic)
    assert (record.key, json.loads(record.value)) == (b"night%20owls:a%3A1", post)


def test_stored_redis_entries_stay_usable(kafka_harness, redis, fixture_directory):
    entries = json.loads((fixture_directory / "stored-data" / "redis.json").read_text())
    for key, value in entries.items():
        if isinstance(value, str):
            kafka_harness.redis.set(key, value)
        else:
            kafka_harness.redis.zadd(key, value)
    result = json.loads(entries["codeword:post:forum:1"])

    server = kafka_harness.start(
        CLI_PATH, "serve", "--port=0", "--device=cpu", "--redis", redis.address
    )
    assert json.loads(server.get("/flags/post?id=1&source=forum")[1]) == result
    for query in ("", "?category=drug", "?source=forum"):
        assert json.loads(server.get(f"/flags{query}")[1]) == {"results": [result]}

    # The stored version rejects an older edit, and the stored record key resolves a tombstone.
    kafka_harness.create_topics()
    edit = {"id": "1", "source": "forum", "text": f"so {TEXT}"}
    kafka_harness.produce(edit, timestamp_ms=TIMESTAMP_MS - 1)
    kafka_harness.produce(None, key=b"key-1", timestamp_ms=TIMESTAMP_MS + 1)
    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(2)
    assert [(key, result["flags"]) for key, result in kafka_harness.read_results()] == [
        ("forum:1", [])
    ]
    assert not kafka_harness.redis.exists("codeword:post:forum:1")


def test_trends_creates_changelog_topic(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce(create_result("0", window_index=0), topic=kafka_harness.output_topic)
    kafka_harness.start_trends()
    wait_until(
        lambda: (
            kafka_harness.count_committed(
                f"{kafka_harness.group}-trends", kafka_harness.output_topic
            )
            == 1
        )
    )
    assert len(kafka_harness.read_topic(f"{kafka_harness.group}-trends-sightings-changelog")) == 1


def test_trends_restores_stored_changelog_and_keeps_formats(
    kafka_harness, fixture_directory, assert_snapshot
):
    """The stored changelog has posts 0 to 9 in one window each, and 10 to 14 in window 10."""
    changelog_topic = f"{kafka_harness.group}-trends-sightings-changelog"
    kafka_harness.create_topics(max_bytes={changelog_topic: 1_000_000})
    entries = json.loads((fixture_directory / "stored-data" / "trends-changelog.json").read_text())
    for key, value in entries.items():
        kafka_harness.produce(value.encode(), key=key.encode(), topic=changelog_topic)
    # Posts 13 and 14 are repeats, so the count is 20 only if their keys match the stored ones.
    results = [create_result(str(index), window_index=10) for index in range(13, 30)]
    kafka_harness.produce(*results, topic=kafka_harness.output_topic)

    trends = kafka_harness.start_trends()
    wait_until(
        lambda: (
            kafka_harness.count_committed(
                f"{kafka_harness.group}-trends", kafka_harness.output_topic
            )
            == 17
        )
    )

    spikes = {
        r.key.decode(): json.loads(r.value)
        for r in kafka_harness.read_topic(kafka_harness.trends_topic)
    }
    assert_snapshot("spikes", spikes)
    changelog = kafka_harness.read_topic(changelog_topic)
    assert len(changelog) == 30
    assert_snapshot("changelog entry", [changelog[-1].key.decode(), changelog[-1].value.decode()])
    assert_snapshot("trends metrics", describe_metrics(trends))
