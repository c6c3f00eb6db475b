from tests.support.cli import parse_jsonl, run_cli, run_cli_in_terminal
from tests.support.posts import CODED_TEXT, LITERAL_TEXT


def test_bench_reports_measurements_for_file(write_file):
    posts_path = write_file("posts.txt", f"{CODED_TEXT}\n{LITERAL_TEXT}\nhello\nhi\n" * 25)
    process = run_cli("bench", posts_path, "--rate", 1e9, "--seconds", 600, "--device", "cpu")
    [report] = parse_jsonl(process.stdout)
    assert (report["posts"], report["candidates_per_post"]) == (100, 0.5)
    assert report["flagged_share"] == 0.25
    assert report["workers_needed"] * report["posts_per_second"] > 1e9


def test_bench_warns_about_sample_posts_without_file():
    output = run_cli_in_terminal("bench", "--seconds", 0.5)
    assert "Pass FILE to benchmark your own posts" in output
    assert "Posts per second" in output


def test_bench_rejects_empty_file(write_file):
    process = run_cli("bench", write_file("posts.txt", ""))
    assert process.returncode == 2
    assert process.stderr == "codeword: timing requires at least 2 posts, got 0\n"
