import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeword.matching.matcher import TermMatcher, to_term_key

TERMS = ["ice", "weed", "black tar", "tar", "8-ball", "420", "h", "d", "snow", "❄️", "coke"]
MATCHER = TermMatcher(map(to_term_key, TERMS))


def find_matches(text):
    return [
        (text[candidate.start : candidate.end], candidate.key)
        for candidate in MATCHER.find_candidates(text)
    ]


@pytest.mark.parametrize(
    ("spelling", "key"),
    [
        ("ICE", "ice"),
        ("1ce", "ice"),
        ("w33d", "weed"),
        ("weeeeed", "weed"),
        ("w e e d", "weed"),
        ("w.e.e.d", "weed"),
        ("íce", "ice"),
        ("i\u0301ce", "ice"),
        ("sn\u200bow", "snow"),
        ("ｓｎｏｗ", "snow"),
        ("sn\u043ew", "snow"),
        ("Black   Tar", "black tar"),
        ("black-tar", "black tar"),
        ("8 ball", "8 ball"),
        ("❄️", "❄"),
    ],
)
def test_find_candidates_maps_span_after_length_changing_edits(spelling, key):
    assert find_matches(f"Straße &amp; 😀 ﬁne\n\nhttps://example.org/x #{spelling}!") == [
        (spelling, key)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a nice price",
        "tweed and guitar",
        "she'd go",
        "it cost $420 or 1,420",
        "h e l l o",
        "great news :D",
        "bad w/d today",
        "see https://example.org/ice/weed",
    ],
)
def test_find_candidates_ignores_term_inside_longer_token(text):
    assert find_matches(text) == []


def test_find_candidates_prefers_longest_overlapping_term():
    assert find_matches("black tar, then tar") == [("black tar", "black tar"), ("tar", "tar")]


def test_find_candidates_matches_adjacent_terms():
    assert [key for _, key in find_matches("ice ice,weed❄️coke")] == [
        "ice",
        "ice",
        "weed",
        "❄",
        "coke",
    ]


def test_find_candidates_extracts_window_from_preprocessed_text():
    [candidate] = MATCHER.find_candidates("Got  the W33D, café later")
    assert candidate.window == ("got the ", "weed", ", cafe later")


@given(st.text(), st.text())
def test_find_candidates_returns_term_offsets_in_any_context(prefix, suffix):
    text = f"{prefix} , coke , {suffix}"
    spans = [(candidate.start, candidate.end) for candidate in MATCHER.find_candidates(text)]
    assert (len(prefix) + 3, len(prefix) + 7) in spans
    assert all(0 <= start < end <= len(text) for start, end in spans)
