import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeword import BadRecordError, Post, PostFields, parse_json_object, parse_post, parse_time
from codeword.io.post_parser import MAX_NESTING_DEPTH
from codeword.posts import MAX_TEXT_CHARS


def parse_document(document):
    return parse_post(parse_json_object(document), "default")


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ('{"text": "cut', "not valid JSON"),
        ('["text"]', "not a JSON object"),
        ('{"body": "x"}', "no 'text' field"),
        ('{"text": null}', "no 'text' field"),
        ('{"text": 7}', "'text' must be a string, got int"),
        ('{"text": "x", "id": [1]}', "'id' must be a string or an integer, got list"),
        pytest.param("[" * 1_000_000, "JSON", id="deep"),
        pytest.param(
            f'{{"text": "{"x" * (MAX_TEXT_CHARS + 1)}"}}',
            "at most 2,000,000 characters, got 2,000,001",
            id="long",
        ),
    ],
)
def test_parse_post_rejects_invalid_record_with_reason(document, reason):
    with pytest.raises(BadRecordError, match=reason):
        parse_document(document)


def test_parse_post_preserves_large_integer_id():
    assert parse_document(f'{{"text": "x", "id": {2**63 + 1}}}').id == "9223372036854775809"


def test_parse_post_accepts_zero_as_id():
    assert parse_document('{"text": "x", "id": 0}').id == "0"


def test_parse_post_replaces_lone_surrogate():
    assert parse_document(r'{"text": "a \ud83d b"}').text == "a \ufffd b"


def test_parse_post_accepts_deletion_without_text():
    assert parse_document('{"id": 1, "deleted": true}') == Post("1", "", deleted=True)


@pytest.mark.parametrize(
    "value",
    [
        "2027-01-04T10:00:00Z",
        "2027-01-04T12:00:00+02:00",
        "2027-01-04 10:00:00",
        "2027/01/04 10:00:00 UTC",
        1799056800,
        1799056800000,
        "1799056800.0",
    ],
)
def test_parse_time_returns_same_instant_for_all_formats(value):
    assert parse_time(value) == datetime(2027, 1, 4, 10, tzinfo=UTC)


@pytest.mark.parametrize("value", ['"yesterday"', "1e400", "9" * 40, "{}", "true"])
def test_parse_post_ignores_invalid_created_at(value):
    assert parse_document(f'{{"text": "x", "created_at": {value}}}') == Post("default", "x")


@given(st.text(min_size=1), st.none() | st.text(min_size=1))
def test_post_key_round_trips_source_and_id(post_id, source):
    deletion = Post.from_deleted_key(Post(post_id, "", source).key)
    assert (deletion.id, deletion.source) == (post_id, source)


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"parts": [{"body": "x"}], "id": 7}},
        {"data.parts.0.body": "x", "data.id": 7.0, "data": {"id": 8}},
        {"data.parts": [{"body": "x"}], "data": {"id": "7"}},
    ],
)
def test_parse_post_resolves_dotted_field_path(record):
    fields = PostFields("data.parts.0.body", "data.id")
    assert parse_post(record, "", fields=fields) == Post("7", "x")


@pytest.mark.parametrize("data", [None, "body", 3, [], {"title": "x"}])
def test_parse_post_reports_missing_field_path(data):
    with pytest.raises(BadRecordError, match=r"no 'data\.body' field"):
        parse_post({"data": data}, "1", fields=PostFields("data.body"))


@pytest.mark.parametrize("index", [0, 1, 10])
def test_parse_post_resolves_array_index_in_field_path(index):
    record = {"parts": [f"text {number}" for number in range(11)]}
    assert parse_post(record, "1", fields=PostFields(f"parts.{index}")).text == f"text {index}"


@pytest.mark.parametrize(
    "index",
    ["11", "-1", "+1", "01", "1_0", " 1", "1\n", "\u0661", "", "1.", "1.0", "9" * 5000],
    ids=lambda index: ascii(index[:8]),
)
def test_parse_post_rejects_noncanonical_or_out_of_range_array_index(index):
    with pytest.raises(BadRecordError, match=r"no 'parts\..*' field"):
        parse_post({"parts": ["x"] * 11}, "1", fields=PostFields(f"parts.{index}"))


def test_parse_json_object_enforces_max_nesting_depth():
    def build_nested_json(depth):
        return f'{{"text": "x", "extra": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    assert parse_document(build_nested_json(MAX_NESTING_DEPTH)).text == "x"
    for depth in (MAX_NESTING_DEPTH + 1, 100_000):
        with pytest.raises(BadRecordError, match="nesting exceeds the limit of 500 levels"):
            parse_document(build_nested_json(depth))


JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=[])),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(["text", "id", "source", "created_at"]), JSON_VALUES))
def test_parse_post_returns_valid_unicode_or_rejects_record(record):
    try:
        post = parse_document(json.dumps({"text": "x"} | record))
    except BadRecordError:
        return
    assert f"{post.key}{post.text}".encode()
