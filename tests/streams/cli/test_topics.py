import json
import subprocess

import pytest

from tests.support.cli import CLI_PATH, parse_jsonl
from tests.support.posts import CODED_TEXT, LITERAL_TEXT

pytestmark = pytest.mark.integration


def test_topics_create_is_idempotent(kafka_harness):
    outputs = [kafka_harness.run_command("topics", "create").stdout for _ in range(2)]
    assert (outputs[0].count(": created"), outputs[1].count(": already exists")) == (3, 3)


def test_tail_prints_results_of_sent_posts(kafka_harness, write_file):
    rows = f"id,source,text\n1,s,{CODED_TEXT}\n2,s,too,many\n3,s,{LITERAL_TEXT}\n4,s,{CODED_TEXT}\n"
    kafka_harness.create_topics()
    send_process = kafka_harness.run_command("send", write_file("posts.csv", rows))
    assert send_process.returncode == 1
    assert "line 3: more cells than columns" in send_process.stderr
    keys = [record.key for record in kafka_harness.read_topic(kafka_harness.input_topic)]
    assert keys == [b"s:1", b"s:3", b"s:4"]

    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(3)
    tail_process = kafka_harness.run_command("tail", "--no-follow", "--from-beginning")
    assert parse_jsonl(tail_process.stdout) == [
        result for _, result in kafka_harness.read_results()
    ]
    with subprocess.Popen(
        [CLI_PATH, "tail", "--last", "1", *kafka_harness.options], stdout=subprocess.PIPE
    ) as follow_process:
        try:
            assert json.loads(follow_process.stdout.readline())["id"] == "4"
            kafka_harness.produce({"id": "new", "text": CODED_TEXT})
            assert json.loads(follow_process.stdout.readline())["id"] == "new"
        finally:
            follow_process.kill()


def test_send_skips_only_oversized_post(kafka_harness):
    kafka_harness.create_topics(max_bytes={kafka_harness.input_topic: 2000})
    process = kafka_harness.run_command("send", "-", stdin=f"first\n{'long ' * 1000}\nlast\n")
    assert process.returncode == 1
    assert "post stdin:2: too large" in process.stderr
    texts = [
        json.loads(record.value)["text"]
        for record in kafka_harness.read_topic(kafka_harness.input_topic)
    ]
    assert texts == ["first", "last"]


@pytest.mark.parametrize(
    ("arguments", "expected_exit_code", "expected_message"),
    [(["send", "absent.csv"], 2, "cannot read absent.csv"), (["tail"], 3, "has no topic")],
)
def test_command_reports_missing_file_or_topic_in_one_line(
    kafka_harness, arguments, expected_exit_code, expected_message
):
    process = kafka_harness.run_command(*arguments)
    [line] = process.stderr.splitlines()
    assert expected_message in line
    assert process.returncode == expected_exit_code
