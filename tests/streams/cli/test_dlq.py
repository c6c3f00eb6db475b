import json

import pytest

from codeword import InputError
from codeword_streams.cli.commands.dlq import _read_repairs
from tests.support.cli import format_jsonl, parse_jsonl, run_cli_in_terminal
from tests.support.posts import CODED_TEXT, LITERAL_TEXT


def list_dead_letters(kafka_harness, *options):
    return parse_jsonl(kafka_harness.run_command("dlq", "list", *options).stdout)


@pytest.mark.integration
def test_replay_applies_repairs_and_sends_each_letter_once(kafka_harness, write_file):
    kafka_harness.create_topics()
    kafka_harness.produce(b"\xff\x1b[2J", b'{"id": "cut", "text": "smo', b"[]", timestamp_ms=10**12)
    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(3)
    binary_letter, truncated_letter, _ = list_dead_letters(kafka_harness)
    assert binary_letter["value"].encode(errors="surrogateescape") == b"\xff\x1b[2J"
    assert truncated_letter["reason"] == "not valid JSON"
    assert truncated_letter["from"] == f"{kafka_harness.input_topic}:0:1"
    assert "\x1b[2J" not in run_cli_in_terminal("dlq", "list", *kafka_harness.options)

    repairs = format_jsonl(
        binary_letter | {"value": None},
        truncated_letter | {"value": json.dumps({"id": "cut", "text": CODED_TEXT})},
    )
    repairs_path = write_file("repairs.jsonl", repairs)
    assert kafka_harness.run_command("dlq", "replay", "--repairs", repairs_path).returncode == 0
    kafka_harness.wait_until_committed(5)
    assert kafka_harness.read_stored_results()[":cut"]["created_at"] == "2001-09-09T01:46:40Z"
    assert [letter["value"] for letter in list_dead_letters(kafka_harness)] == ["[]"]
    assert len(list_dead_letters(kafka_harness, "--all")) == 4


@pytest.mark.integration
def test_replay_does_not_overwrite_later_version(kafka_harness):
    kafka_harness.create_topics(max_bytes={kafka_harness.dead_letter_topic: 3000})
    oversized_post = {"id": "long", "body": CODED_TEXT, "padding": "x" * 5000}
    kafka_harness.produce({"id": "edited", "body": CODED_TEXT}, oversized_post)
    kafka_harness.produce({"id": "edited", "text": f"{CODED_TEXT}!", "body": LITERAL_TEXT})
    first_worker = kafka_harness.start_worker("--threshold", 0)
    kafka_harness.wait_until_committed(3)
    first_worker.stop()
    expected_result = kafka_harness.read_stored_results()[":edited"]

    kafka_harness.start_worker("--text-field", "body")
    assert kafka_harness.run_command("dlq", "replay").returncode == 0
    kafka_harness.wait_until_committed(5)
    assert kafka_harness.read_stored_results().keys() == {":edited", ":long"}
    assert kafka_harness.read_stored_results()[":edited"] == expected_result


@pytest.mark.integration
def test_replay_rejects_invalid_repair_with_line_number(kafka_harness, write_file):
    repairs_path = write_file("repairs.jsonl", '\n{"value": 1}\n')
    process = kafka_harness.run_command("dlq", "replay", "--repairs", repairs_path)
    assert process.returncode == 2
    assert "line 2" in process.stderr


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        pytest.param("é\udcff\x1b", b"\xc3\xa9\xff\x1b", id="escaped byte"),
        pytest.param({"text": "ice"}, b'{"text": "ice"}', id="object"),
        pytest.param(None, None, id="null"),
        pytest.param("\udcff" * 3_000_000, b"\xff" * 3_000_000, id="line of 18M characters"),
    ],
)
def test_read_repairs_encodes_value(write_file, value, expected):
    line = json.dumps({"letter": "posts.dead:0:1", "key": "\udcfe", "value": value})
    repairs_path = write_file("repairs.jsonl", f"\ufeff{line}\r\n\r\n")
    assert _read_repairs(repairs_path) == {"posts.dead:0:1": expected}


@pytest.mark.parametrize(
    "line",
    [
        "not JSON",
        "[]",
        '{"letter": "a"}',
        '{"letter": "a", "value": [1]}',
        '{"letter": "a", "value": "\\ud800"}',
    ],
)
def test_read_repairs_rejects_invalid_line(write_file, line):
    repairs_path = write_file("repairs.jsonl", f'{{"letter": "b", "value": null}}\n{line}\n')
    with pytest.raises(InputError, match="line 2: invalid repair"):
        _read_repairs(repairs_path)
