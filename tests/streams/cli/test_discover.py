import pytest

from tests.support.cli import format_jsonl, parse_jsonl, run_cli, run_cli_in_terminal
from tests.support.synthetic_posts import generate_background_posts, generate_forum


@pytest.mark.slow
def test_discover_writes_jsonl_and_lexicon_that_scan_loads(write_file, tmp_path):
    posts = ({"text": text} for text in generate_forum("pencil"))
    posts_path = write_file("posts.jsonl", format_jsonl(*posts) + "{broken\n")
    lexicon_path = tmp_path / "lexicon.csv"

    process = run_cli(
        "discover", posts_path, "--category", "Drug", "--top", 1, "--out", lexicon_path
    )

    [suggestion] = parse_jsonl(process.stdout)
    assert process.returncode == 1
    assert "line 651" in process.stderr
    assert suggestion.keys() == {"term", "score", "category", "meaning", "count", "examples"}
    expected_csv = f"term,category,meanings\npencil,drug,{suggestion['meaning']}\n"
    assert lexicon_path.read_text() == expected_csv
    scan_process = run_cli(
        "scan", "--all", "--extra-lexicon", lexicon_path, "--text", suggestion["examples"][0]
    )
    assert "pencil" in [flag["term"] for flag in parse_jsonl(scan_process.stdout)[0]["flags"]]


@pytest.mark.slow
def test_discover_prints_table_of_slang_with_empty_lexicon(write_file):
    posts_path = write_file("posts.txt", "\n".join(generate_forum("dope")))
    lexicon_path = write_file("empty.csv", "term,category\n")
    output = run_cli_in_terminal("discover", posts_path, "--lexicon", lexicon_path)
    assert "Likely meaning" in output
    assert " dope " in output


@pytest.mark.slow
def test_discover_reports_no_suggestions_for_background_posts():
    process = run_cli("discover", "-", stdin="\n".join(generate_background_posts()))
    assert (process.returncode, process.stdout) == (0, "")
    assert "Posts: 400. No likely code words found outside the lexicon." in process.stderr


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--since", "soon"], "--since must be a timestamp"),
        (["--until", "2027-01-01"], "--until requires --since"),
        (["posts.txt", "--since", "2027-01-01"], "FILE and --since are mutually exclusive"),
        (["--since", "2027-01-02", "--until", "2027-01-01"], "must be later"),
        (["--out", __file__], "--out must be a new file"),
    ],
)
def test_discover_rejects_invalid_arguments(arguments, expected_message):
    process = run_cli("discover", *arguments)
    assert process.returncode == 2
    assert expected_message in process.stderr


@pytest.mark.integration
def test_discover_reads_topic_time_range_without_deleted_posts(kafka_harness):
    kafka_harness.create_topics(partition_count=2)
    day_ms, since_ms = 86_400_000, 1_700_000_000_000
    texts_in_range = generate_forum("pencil")
    texts_by_day = {-1: generate_forum("kettle"), 3: generate_forum("ladder"), 1: texts_in_range}
    for day, texts in texts_by_day.items():
        posts = ({"id": f"{day}/{index}", "text": text} for index, text in enumerate(texts))
        kafka_harness.produce(*posts, b"{broken", timestamp_ms=since_ms + day * day_ms)
    kafka_harness.produce({"text": "soon gone"}, key=b"k", timestamp_ms=since_ms)
    kafka_harness.produce(None, key=b"k")
    kafka_harness.produce({"id": "1/0", "deleted": True}, key=b"1/0")

    until_ms = since_ms + 2 * day_ms
    process = kafka_harness.run_command("discover", "--since", since_ms, "--until", until_ms)

    terms = [suggestion["term"] for suggestion in parse_jsonl(process.stdout)]
    assert terms[0] == "pencil"
    assert not {"kettle", "ladder"}.intersection(terms)
    assert f"Posts: {len(texts_in_range) - 1}." in process.stderr
