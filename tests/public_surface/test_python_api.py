"""The documented Python API. Undocumented parameters and attributes are not pinned."""

import inspect
import json
from pathlib import Path

import pytest

from codeword import Detector, Flag, InputError, Post, Rejected, ScorerLostError, read_posts
from codeword.discovery import discover
from tests.support.synthetic_posts import generate_forum

TEXT = "smoked ice all night and I still can't sleep"
RELOAD_PARAMETERS = "lexicon extra_lexicons plain_names categories allow threshold"
DOCUMENTED_PARAMETERS = {
    "Detector.load": (Detector.load, f"model {RELOAD_PARAMETERS} device gate"),
    "Detector.reload": (Detector.reload, RELOAD_PARAMETERS),
    "Detector.scan": (Detector.scan, "texts include_literal"),
    "Detector.scan_posts": (Detector.scan_posts, "posts include_literal"),
    "Post": (Post, "id text source created_at deleted"),
    "Flag": (Flag, "start end text term category meaning score flagged meanings context"),
    "discover": (discover, "detector texts top"),
}


@pytest.mark.parametrize("name", DOCUMENTED_PARAMETERS)
def test_signature_keeps_documented_parameters(name, assert_snapshot):
    function, parameter_names = DOCUMENTED_PARAMETERS[name]
    descriptions = {}
    for index, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_required = parameter.default is parameter.empty
        if parameter.name in parameter_names.split() or (is_required and parameter.name != "self"):
            position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" {index}"
            default = "required" if is_required else f"default {json.dumps(parameter.default)}"
            descriptions[parameter.name] = f"{parameter.kind.description}{position}, {default}"
    assert_snapshot(name, descriptions)


def test_scan_returns_frozen_flags(detector):
    [[flag], no_flags] = detector.scan([TEXT, "hello"])
    assert isinstance(flag, Flag)
    assert no_flags == []
    assert (flag.start, flag.end, flag.category) == (7, 10, "drug")
    assert flag.meanings[0].meaning == flag.meaning
    assert 0 < flag.meanings[0].score <= flag.score
    with pytest.raises(AttributeError):
        flag.score = 0


def test_scan_posts_returns_results_and_candidate_count(detector):
    scan_result = detector.scan_posts([Post("p1", TEXT, source="forum-a")])
    [result], candidate_count = scan_result
    assert candidate_count == 1
    assert isinstance(result.to_json(), bytes)
    document = json.loads(result.to_json())
    assert (document["schema"], document["id"], document["source"]) == (1, "p1", "forum-a")
    assert len(document.pop("flags")) == len(result.flags) == 1
    assert document == {key: getattr(result, key) for key in document}


def test_reload_returns_new_detector(detector):
    assert detector.reload(allow=["ice"]).scan([TEXT]) == [[]]
    assert detector.scan([TEXT]) != [[]]
    assert isinstance(detector.device_note, str)


def test_lend_returns_detector_factory(detector):
    create_detector = detector.lend()
    assert create_detector().scan([TEXT]) == detector.scan([TEXT])


@pytest.mark.slow
def test_discover_returns_suggestions_and_post_count(detector):
    texts = generate_forum("pencil")[::3]
    result = discover(detector.reload(plain_names=True), texts, top=1)
    [suggestion], post_count = result
    assert (suggestion.term, suggestion.category, post_count) == ("pencil", "drug", len(texts))
    assert all(hasattr(suggestion, name) for name in ("score", "meaning", "count", "examples"))


def test_read_posts_yields_posts_and_rejected_rows(write_file):
    post, rejected = read_posts(write_file("posts.jsonl", '{"id": 1, "text": "a"}\n{"text": 5}\n'))
    assert post == Post("1", "a")
    assert isinstance(rejected, Rejected)


def test_errors_are_distinct_exception_types(tmp_path):
    assert issubclass(ScorerLostError, Exception)
    assert not issubclass(ScorerLostError, InputError)
    with pytest.raises(InputError):
        Detector.load(tmp_path)


@pytest.mark.slow
def test_adapt_requires_only_verdict_files_and_output_directory():
    from codeword.training import adapt

    inspect.signature(adapt).bind([Path("verdicts.jsonl")], Path("our-model"))
