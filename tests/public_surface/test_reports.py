"""The JSON and CSV that commands write_file, and the flags of the bundled model."""

import json
from operator import attrgetter

import pytest

from tests.support.synthetic_posts import generate_forum

SCORE_TOLERANCE = 0.02  # int8 kernels differ between CPUs
CODED_TEXT = "smoked ice all night and I still can't sleep"
LITERAL_TEXT = "the ice on the lake is thick enough to skate"


def parse_jsonl(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("flag", ["--gate", "--no-gate"])
def test_bundled_model_keeps_flags_on_sample_posts(
    flag, invoke_cli, fixture_directory, assert_snapshot
):
    posts = fixture_directory / "stored-data" / "sample-posts.jsonl"
    results = parse_jsonl(invoke_cli("scan", posts, "--all", "--device=cpu", flag))
    keys = ["start", "end", "text", "term", "flagged", "score"]
    flags_by_id = {
        result["id"]: [
            # The category and meaning of a literal use are near ties.
            [flag[key] for key in keys + (["category", "meaning"] if flag["flagged"] else [])]
            for flag in result["flags"]
        ]
        for result in results
    }
    assert_snapshot(f"sample flags with {flag}", flags_by_id, SCORE_TOLERANCE)
    assert_snapshot("bundled versions", {key: results[0][key] for key in ("model", "lexicon")})


def test_demo_flags_sample_posts(invoke_cli, assert_snapshot):
    terms_by_id = {
        result["id"]: [flag["term"] for flag in result["flags"] if flag["flagged"]]
        for result in parse_jsonl(invoke_cli("demo"))
    }
    assert_snapshot("demo", terms_by_id)


def test_scan_result_keeps_keys(invoke_cli, write_file, assert_keys):
    posts = [
        {"id": 1, "text": CODED_TEXT, "source": "forum", "created_at": 1_700_000_000},
        {"text": CODED_TEXT},
        {"id": "2", "deleted": True},
    ]
    path = write_file("posts.jsonl", "\n".join(map(json.dumps, posts)))
    results = parse_jsonl(invoke_cli("scan", path, "--all", "--device=cpu"))
    assert_keys("scan", results)
    assert results[0]["created_at"] == "2023-11-14T22:13:20Z"
    assert [result["id"] for result in results] == ["1", "posts.jsonl:2", "2"]


def test_eval_report_keeps_keys(invoke_cli, write_file, assert_keys):
    labels = write_file(
        "labels.csv",
        "text,term,coded,category,meaning,post,source,unseen\n"
        f"{CODED_TEXT},ice,yes,drug,methamphetamine,1,forum,true\n"
        f"{LITERAL_TEXT},ice,no,,,2,forum,true\n"
        f"so {LITERAL_TEXT},ice,yes,drug,,3,forum,false\n"
        f"so {CODED_TEXT},ice,no,,,4,forum,false\n",
    )
    arguments = [labels, "--everyday", write_file("posts.txt", LITERAL_TEXT), "--device=cpu"]
    report = json.loads(invoke_cli("eval", "model", *arguments))
    assert_keys("eval", report)
    assert json.loads(invoke_cli("eval", *arguments)) == report


def test_bench_report_keeps_keys(invoke_cli, write_file, assert_keys):
    posts = write_file("posts.txt", f"{CODED_TEXT}\n{LITERAL_TEXT}\n" * 50)
    output = invoke_cli("bench", posts, "--rate=1000", "--seconds=600", "--device=cpu")
    assert_keys("bench", json.loads(output))


def test_lexicon_check_report_keeps_keys(invoke_cli, write_file, assert_keys):
    output = invoke_cli("lexicon", "check", "--sample", write_file("posts.txt", CODED_TEXT))
    assert_keys("lexicon check", json.loads(output))


@pytest.mark.slow
def test_discover_suggestions_keep_keys(invoke_cli, write_file, tmp_path, assert_keys):
    posts, lexicon = (
        write_file("posts.txt", "\n".join(generate_forum("pencil")[::3])),
        tmp_path / "lexicon.csv",
    )
    [row] = parse_jsonl(invoke_cli("discover", posts, "--top=1", "--out", lexicon, "--device=cpu"))
    assert_keys("discover", row | {"meaning": row["meaning"] or ""})
    assert lexicon.read_text().startswith("term,category,meanings\npencil,drug,")


@pytest.mark.slow
def test_adapt_report_keeps_keys(invoke_cli, fixture_directory, tmp_path, assert_keys):
    from codeword.training import adapt

    verdicts = fixture_directory / "stored-data" / "verdicts.jsonl"
    model = fixture_directory / "model-format-2"
    arguments = ["--model", model, "--out", tmp_path / "cli", "--force", "--device=cpu"]
    report = json.loads(invoke_cli("adapt", verdicts, *arguments))
    assert_keys("adapt", report)
    assert {path.name for path in (tmp_path / "cli").iterdir()} == {
        path.name for path in model.iterdir()
    }

    result = adapt([verdicts], tmp_path / "api", model)
    assert result.written is (tmp_path / "api").exists()
    for path in ["verdicts", "new_terms", "held_back.rows", "general.before.errors"]:
        expected = report
        for key in path.split("."):
            expected = expected[key]
        assert attrgetter(path)(result) == expected
    assert isinstance(result.worse, bool)
    assert isinstance(result.held_back.after.f1, float)
