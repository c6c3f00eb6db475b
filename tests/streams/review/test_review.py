"""Test the review page in Chromium, against a `codeword serve` process."""

import json
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect

from codeword import Flag, Result
from codeword.evaluation import read_labels
from codeword.results import extract_excerpt
from scripts.services import find_free_port
from tests.support.cli import CLI_PATH, format_jsonl, parse_jsonl, run_cli
from tests.support.kafka_harness import BackgroundProcess
from tests.support.polling import TIMEOUT_SECONDS, wait_until
from tests.support.posts import CODED_TEXT

MARKUP_TEXT = '😀<img src=x onerror="document.title=1"></p> ice'
TOKEN = "a-token-for-this-test"
VERDICT = {"text": "on ice", "start": 3, "end": 6, "coded": False}
SUGGESTION = {"term": "pencil", "score": 0.7, "category": "drug", "meaning": "cocaine", "count": 9}


def encode_result(text, score):
    """Return a result that flags the last "ice" in `text`. Its id contains `score`."""
    start = text.rindex("ice")
    end = start + 3
    meanings = [{"meaning": name, "score": 0.1} for name in ("methamphetamine", "cocaine")]
    span_text, context = extract_excerpt(text, start, end)
    flag = Flag(
        start, end, span_text, "ice", "drug", "methamphetamine", score, True, meanings, context
    )
    post_fields = {"id": f"<b>{score}</b>", "source": "forum", "created_at": None}
    return Result(**post_fields, model="m", lexicon="l", flags_omitted=0, flags=(flag,)).to_json()


@pytest.fixture
def file_options(write_file, tmp_path):
    long_text = f"{'and so on ' * 20}ice is nice, sold ice by the gram {'and so on ' * 20}"
    scores_by_text = {
        "surely ice": 0.99,
        MARKUP_TEXT: 0.56,
        long_text: 0.7,
        "some ice": 0.8,
        "more ice": 0.9,
    }
    lines = [encode_result(text, score) for text, score in scores_by_text.items()]
    lines += [encode_result("some ice", 0.8), b'{"truncated']  # a duplicate and an invalid line
    return {
        "--review": write_file("flags.jsonl", b"\n".join(lines)),
        "--suggestions": write_file(
            "terms.jsonl", format_jsonl(SUGGESTION | {"examples": [MARKUP_TEXT]})
        ),
        "--extra-lexicon": write_file("extra.csv", ""),
        "--verdicts": tmp_path / "verdicts.jsonl",
    }


@pytest.fixture
def start_server(tmp_path):
    with ExitStack() as stack:

        def start_server(options):
            options = {"--redis": f"127.0.0.1:{find_free_port()}", "--device": "cpu"} | options
            arguments = (argument for option in options.items() for argument in option)
            command = [CLI_PATH, "serve", "--port", 0, *arguments]
            server = BackgroundProcess(command, tmp_path / "log")
            stack.callback(server.stop)
            server.review_url = f"http://127.0.0.1:{server.port}/review"
            return server

        yield start_server


@pytest.fixture
def page(browser):
    page, hosts, errors = browser.new_page(), set(), []
    page.on("request", lambda request: hosts.add(httpx.URL(request.url).host))
    page.on("pageerror", lambda error: errors.append(error))
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    yield page
    assert (hosts, errors) == ({"127.0.0.1"}, [])
    page.close()


def press_key(page, key, expected_score):
    """Press `key`, and wait until the page displays the item with `expected_score`."""
    page.keyboard.press(key)
    expect(page.locator("#post-metadata")).to_contain_text(str(expected_score))


@pytest.mark.integration
def test_shortcuts_record_durable_verdicts_that_eval_reads(start_server, page, file_options):
    server = start_server(file_options)
    page.goto(server.review_url)
    expect(page.locator("#context")).to_have_text(MARKUP_TEXT)
    expect(page.locator("#context mark")).to_have_text("ice")
    expect(page.locator("img, b")).to_have_count(0)

    press_key(page, "y", expected_score=0.7)
    press_key(page, "b", expected_score=0.56)
    press_key(page, "n", expected_score=0.7)
    press_key(page, "2", expected_score=0.8)
    press_key(page, "s", expected_score=0.9)
    page.keyboard.press("m")
    page.keyboard.type("pistol")
    press_key(page, "Enter", expected_score=0.99)
    server.process.kill()

    labels = read_labels(file_options["--verdicts"])
    assert [(label.coded, label.category, label.meaning) for label in labels] == [
        (False, None, None),
        (True, "drug", "cocaine"),
        (True, "weapon", "pistol"),
    ]
    assert labels[1].text[labels[1].start :].startswith("ice by the gram")
    assert json.loads(run_cli("eval", file_options["--verdicts"]).stdout)["labels"] == 3
    assert "onerror" not in server.log_path.read_text()

    page.goto(start_server(file_options).review_url)
    expect(page.locator("#verdict-count")).to_contain_text("3")
    expect(page.locator("#context")).to_have_text("some ice")
    press_key(page, "y", expected_score=0.99)
    page.keyboard.press("y")
    expect(page.locator("#empty-queue")).to_be_visible()


@pytest.mark.integration
def test_page_shows_stored_flag_and_worker_reloads_accepted_term(
    start_server, page, file_options, kafka_harness, redis
):
    kafka_harness.create_topics()
    lexicon_path = file_options["--extra-lexicon"]
    worker = kafka_harness.start_worker("--extra-lexicon", lexicon_path, "--threshold", 0)
    kafka_harness.produce({"id": 1, "text": CODED_TEXT})
    kafka_harness.wait_until_committed(1)
    del file_options["--review"]
    server = start_server(file_options | {"--redis": redis.address, "--token": TOKEN})
    page.goto(server.review_url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#context")).to_have_text(CODED_TEXT)
    expect(page.locator("#terms li")).to_have_text(MARKUP_TEXT)

    page.get_by_role("button", name="Accept").click()

    wait_until(lambda: worker.read_events("reloaded"))
    kafka_harness.produce({"id": 2, "text": "a gram of pencil"})
    kafka_harness.wait_until_committed(2)
    assert "pencil" in [flag["term"] for flag in kafka_harness.read_stored_results()[":2"]["flags"]]
    page.reload()
    expect(page.get_by_role("button", name="In the lexicon")).to_be_disabled()


@pytest.mark.integration
def test_page_keeps_item_when_verdict_write_fails(start_server, page, file_options, tmp_path):
    server = start_server(file_options | {"--verdicts": tmp_path / "missing" / "verdicts.jsonl"})
    page.goto(server.review_url)
    expect(page.locator("#context")).to_have_text(MARKUP_TEXT)
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("cannot write")
    expect(page.locator("#context")).to_have_text(MARKUP_TEXT)


@contextmanager
def serve_other_origin(directory):
    directory.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.mark.integration
def test_write_routes_store_nothing_for_cross_origin_or_invalid_requests(
    start_server, page, file_options, tmp_path
):
    review_url = start_server(file_options).review_url
    with serve_other_origin(tmp_path / "site") as other_origin_url:
        page.goto(other_origin_url)
        fetch_statuses = page.evaluate(
            """([url, body]) => Promise.allSettled([
                fetch(url, {method: "POST", body, mode: "no-cors"}),
                fetch(url, {method: "POST", body, headers: {"Content-Type": "application/json"}}),
            ]).then((results) => results.map((result) => result.status))""",
            [f"{review_url}/verdicts", json.dumps(VERDICT)],
        )
    assert fetch_statuses == ["fulfilled", "rejected"]

    with httpx.Client(trust_env=False, timeout=TIMEOUT_SECONDS) as client:
        post_verdict = partial(client.post, f"{review_url}/verdicts")
        responses = [
            post_verdict(content=json.dumps(VERDICT), headers={"Content-Type": "text/plain"}),
            post_verdict(json=VERDICT, headers={"Sec-Fetch-Site": "same-site"}),
            post_verdict(json=VERDICT, headers={"Host": "rebound.example"}),
            post_verdict(json=VERDICT | {"end": 99}),
            post_verdict(json=VERDICT | {"coded": True, "category": "toy"}),
            client.post(f"{review_url}/terms", json={"term": "the", "category": "drug"}),
        ]
        assert [response.status_code for response in responses] == [415, 403, 403, 422, 422, 422]
        assert "frame-ancestors 'none'" in client.get(review_url).headers["content-security-policy"]
        assert not file_options["--verdicts"].exists()
        assert not file_options["--extra-lexicon"].read_text()

        assert post_verdict(json=VERDICT).json() == 1
    assert parse_jsonl(file_options["--verdicts"].read_text()) == [VERDICT | {"overrules": True}]


@pytest.mark.slow
def test_serve_rejects_invalid_review_files_at_startup(file_options, write_file):
    posts_path = write_file("posts.jsonl", format_jsonl({"text": "ice"}))
    redis_address = f"127.0.0.1:{find_free_port()}"
    for arguments, expected_message in [
        (["--review", posts_path], "must be a result"),
        (["--suggestions", file_options["--suggestions"]], "requires --extra-lexicon"),
        (["--verdicts", write_file("labels.csv", "")], "must end in .jsonl"),
    ]:
        completed_process = run_cli("serve", "--port", 0, "--redis", redis_address, *arguments)
        assert completed_process.returncode == 2
        assert expected_message in completed_process.stderr
