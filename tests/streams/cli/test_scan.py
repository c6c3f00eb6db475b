import json
import select
import subprocess

import pytest

from tests.support.cli import CLI_PATH, format_jsonl, parse_jsonl, run_cli, run_cli_in_terminal
from tests.support.posts import CODED_TEXT, LITERAL_TEXT, VARIED_TEXTS

POSTS_JSONL = format_jsonl(
    {"id": "a", "text": CODED_TEXT}, {"id": "b", "text": LITERAL_TEXT}, {"id": "c", "text": "hi"}
)


def test_demo_flags_only_coded_samples():
    process = run_cli("demo")
    assert (process.returncode, process.stderr) == (0, "")
    flags = [
        (result["id"], flag["term"], flag["category"])
        for result in parse_jsonl(process.stdout)
        for flag in result["flags"]
    ]
    assert flags == [
        ("1", "ice", "drug"),
        ("3", "blow", "drug"),
        ("5", "nine", "weapon"),
        ("7", "joint", "drug"),
        ("7", "weed", "drug"),
        ("9", "acid", "drug"),
        ("11", "rubber", "sexuality"),
    ]


@pytest.mark.slow
def test_scan_matches_library_scores_in_file_order(detector, write_file):
    process = run_cli("scan", write_file("posts.txt", "\n".join(VARIED_TEXTS)))
    actual = [
        (result["id"], [flag["score"] for flag in result["flags"]])
        for result in parse_jsonl(process.stdout)
    ]
    assert actual == [
        (f"posts.txt:{line_number}", [flag.score for flag in flags])
        for line_number, flags in enumerate(detector.scan(VARIED_TEXTS), 1)
        if flags
    ]


def test_scan_all_includes_every_post_and_literal_matches():
    results = parse_jsonl(run_cli("scan", "-", "--all", stdin=POSTS_JSONL).stdout)
    decisions = [[flag["flagged"] for flag in result["flags"]] for result in results]
    assert decisions == [[True], [False], []]


def test_scan_reports_invalid_row_and_continues(write_file):
    process = run_cli("scan", write_file("p.jsonl", '{"text": secret\n' + POSTS_JSONL))
    assert process.returncode == 1
    assert process.stderr.endswith("p.jsonl, line 1: not valid JSON\n")
    assert [result["id"] for result in parse_jsonl(process.stdout)] == ["a"]


def test_scan_writes_result_before_stdin_closes():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([CLI_PATH, "scan", "-"], text=True, **pipes) as process:
        process.stdin.write(CODED_TEXT + "\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0], "no output while stdin was open"
        assert json.loads(process.stdout.readline())["id"] == "stdin:1"


def test_scan_exits_cleanly_on_broken_pipe(write_file):
    command = [CLI_PATH, "scan", "--all", write_file("p.jsonl", POSTS_JSONL * 2000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_scan_table_does_not_interpret_markup_or_control_characters(write_file):
    post = {"id": "[b]x\x1b[2J", "text": f"{CODED_TEXT} [/red] \x1b]0;title\x07"}
    output = run_cli_in_terminal("scan", "--all", write_file("p.jsonl", format_jsonl(post)))
    assert "Prediction" in output
    assert "[b]x" in output
    assert "[/red]" in output
    assert not any(sequence in output for sequence in ("\x1b[2J", "\x1b]", "\x07"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["absent.jsonl"], "cannot read absent.jsonl: No such file"),
        (["--text", "x", "--lexicon", "bad.csv"], "bad.csv, line 2: unknown category"),
        (["--text", "x", "--model", "nowhere"], "nowhere is not a model directory"),
        (["--text", "x", "--threshold", "7"], "threshold must be from 0 to 1"),
        (["--text", "x", "bad.csv"], "FILE and --text are mutually exclusive"),
        (["--no-such-option"], "No such option"),
    ],
)
def test_scan_reports_usage_error_in_one_line(write_file, arguments, expected_message):
    directory = write_file("bad.csv", "term,category\nice,fruit\n").parent
    process = run_cli("scan", *arguments, cwd=directory)
    [line] = process.stderr.splitlines()
    assert expected_message in line
    assert (process.returncode, process.stdout) == (2, "")


def test_scan_json_escapes_control_characters_and_preserves_nested_text():
    text = "é ice \x1b[2J \x9b2J \x7f \u202e😀"
    posts_jsonl = format_jsonl({"data": {"body": text}})
    output = run_cli("scan", "--all", "--text-field", "data.body", stdin=posts_jsonl).stdout
    assert not set(output) & set("\x1b\x9b\x7f\u202e")
    assert parse_jsonl(output)[0]["flags"][0]["context"] == text
