"""Test the report of `scan --html` in Chromium."""

import gzip

import pytest
from playwright.sync_api import expect

from tests.support.cli import format_jsonl, run_cli
from tests.support.posts import CODED_TEXT, LITERAL_TEXT

MARKUP_TEXT = '😀 </script><!-- <img src="x.png" onerror="document.title=1"> $data \u2028'
POSTS = [
    {
        "id": "<b>1</b>",
        "source": "<i>forum</i>",
        "text": f"{MARKUP_TEXT}{' and so on,' * 30} {CODED_TEXT}",
    },
    {"id": 2, "source": "street", "text": "he keeps a loaded nine in the holster under his jacket"},
    {"id": 3, "text": LITERAL_TEXT},
    {"id": 4, "text": "hello"},
]


@pytest.fixture
def open_report(browser, tmp_path):
    """Scan posts and open the report. Teardown asserts that it made no request and had no error."""
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    report_path = tmp_path / "flags.html"

    def open_report(*arguments, posts=POSTS):
        run_cli("scan", *arguments, "--html", report_path, stdin=format_jsonl(*posts))
        page.goto(report_path.as_uri())
        return page

    yield open_report
    assert (requests, errors) == ([report_path.as_uri()], [])
    page.close()


@pytest.mark.integration
def test_report_highlights_flags_and_renders_markup_as_text(open_report):
    page = open_report()
    expect(page.locator("#summary")).to_contain_text("Posts scanned: 4. Posts flagged: 2.")
    expect(page.locator("#summary")).not_to_contain_text("interrupted")
    expect(page.locator("#facet-counts")).to_contain_text("<i>forum</i> (1)")
    expect(page.locator("article p mark")).to_have_text(["ice", "nine"])
    assert page.locator("article p").first.text_content() == POSTS[0]["text"]
    expect(page.locator("article header").first).to_have_text("<i>forum</i> · <b>1</b>")
    expect(page.locator("img, b, i")).to_have_count(0)
    expect(page).to_have_title("Codeword flags")


@pytest.mark.integration
def test_report_filters_posts(open_report):
    page = open_report("--all")
    highlights = page.locator("article p mark")
    page.get_by_label("Category").select_option("weapon")
    expect(highlights).to_have_text(["nine"])
    page.get_by_label("Category").select_option("")
    page.get_by_label("Include literal matches").check()
    page.get_by_label("Search").fill("LAKE")
    expect(highlights).to_have_text(["ice"])
    expect(highlights).to_have_class("literal")
    page.get_by_label("Minimum score").fill("0.5")
    expect(page.get_by_role("status")).to_have_text("Matching posts: 0")


@pytest.mark.integration
def test_report_paginates_posts(open_report):
    page = open_report(posts=[{"text": CODED_TEXT}] * 150)
    expect(page.locator("article")).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("article")).to_have_count(150)
    expect(page.locator("#show-more")).to_be_hidden()


@pytest.mark.integration
def test_report_marks_interrupted_scan(open_report, write_file):
    truncated_path = write_file("posts.jsonl.gz", gzip.compress(format_jsonl(*POSTS).encode())[:-4])
    page = open_report(truncated_path)
    expect(page.locator("#summary")).to_contain_text("The scan was interrupted")


def test_report_does_not_overwrite_input_file(write_file):
    posts_path = write_file("posts.jsonl", format_jsonl(*POSTS))
    assert run_cli("scan", posts_path, "--html", posts_path).returncode == 2
    assert posts_path.read_text() == format_jsonl(*POSTS)
