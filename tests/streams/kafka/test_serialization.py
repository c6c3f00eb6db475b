from datetime import UTC, datetime

import pytest

from codeword import BadRecordError, Post, PostFields
from codeword_streams.kafka.producer import Message
from codeword_streams.kafka.serialization import (
    build_dead_letter,
    build_dead_letter_pointer,
    build_replay_message,
    build_result_message,
    decode_record,
    get_record_version,
    parse_dlq_headers,
)
from codeword_streams.store.version import RecordVersion
from tests.support.kafka_records import TIMESTAMP_MS, build_record

CREATED_AT = datetime.fromtimestamp(TIMESTAMP_MS / 1000, UTC)
USER_HEADERS = [("trace", b"t1")]
DLQ_HEADERS = [
    ("codeword.reason", b"invalid"),
    ("codeword.topic", b"posts"),
    ("codeword.partition", b"2"),
    ("codeword.offset", b"7"),
    ("codeword.timestamp", b"1700000000000"),
]


@pytest.mark.parametrize(
    ("value", "key", "expected_id", "expected_key"),
    [
        ({"id": 1, "text": "ice"}, b"row", "1", ":1"),
        ({"text": "ice"}, b"row/1", "row/1", ":row%2F1"),
        ({"text": "ice"}, b"\xff", r"\xff", ":%5Cxff"),
        ({"text": "ice"}, None, "posts:0:0", ":posts%3A0%3A0"),
    ],
)
def test_decode_record_defaults_id_and_time(value, key, expected_id, expected_key):
    decoded = decode_record(build_record(value, key), "t", PostFields())
    assert decoded.post == Post(expected_id, "ice", None, CREATED_AT)
    assert (decoded.post_key, decoded.version) == (expected_key, ("t/0", 0, TIMESTAMP_MS))


@pytest.mark.parametrize(
    ("value", "post_key", "is_deletion"),
    [({"body": "ice"}, ":row", False), ({"deleted": True}, ":row", True), (None, None, True)],
)
def test_decode_record_identifies_deletions(value, post_key, is_deletion):
    decoded = decode_record(build_record(value, b"row"), "t", PostFields(text="body"))
    assert (decoded.post_key, decoded.is_deletion) == (post_key, is_deletion)


@pytest.mark.parametrize("value", [None, b"", b"\xff", b"{", b"[]", b"{}", b'{"text": 7}'])
def test_decode_record_rejects_invalid_value(value):
    with pytest.raises(BadRecordError):
        decode_record(build_record(value), "t", PostFields())


@pytest.mark.parametrize(
    ("header_value", "is_valid"),
    [(b"123", True), (None, False), (b"", False), (b"-1", False), (b"9" * 19, False)],
)
def test_get_record_version_uses_valid_replayed_header(header_value, is_valid):
    record = build_record(b"", partition=2, offset=7, headers=[("codeword.replayed", header_value)])
    expected = ("replayed", 123, 123) if is_valid else ("t/2", 7, TIMESTAMP_MS)
    assert get_record_version(record, "t") == expected


def test_build_result_message_sets_key_and_version_header():
    message = build_result_message("s:1", b"{}", RecordVersion("t/2", 7, 5))
    assert message == Message(b"s:1", b"{}", [("codeword.version", b"t/2 7 5")])


@pytest.mark.parametrize(
    ("value", "headers", "expected_value", "expected_headers"),
    [
        (b"\xff", USER_HEADERS, b"\xff", USER_HEADERS),
        (None, [("empty", None)], b"", [("empty", b"")]),
        (b"{", [("codeword.reason", b"previous"), *USER_HEADERS], b"{", USER_HEADERS),
    ],
)
def test_build_dead_letter_copies_record(value, headers, expected_value, expected_headers):
    record = build_record(value, b"row", partition=2, offset=7, headers=headers)
    expected = Message(b"row", expected_value, expected_headers + DLQ_HEADERS)
    assert build_dead_letter(record, "invalid") == expected


def test_build_dead_letter_keeps_original_timestamp_of_replayed_record():
    record = build_record(b"{", headers=[("codeword.replayed", b"123")])
    assert dict(build_dead_letter(record, "invalid").headers)["codeword.timestamp"] == b"123"


def test_build_dead_letter_pointer_omits_record():
    record = build_record(b"{", b"row", partition=2, offset=7, headers=USER_HEADERS)
    expected = Message(None, b"", [*DLQ_HEADERS, ("codeword.omitted", b"true")])
    assert build_dead_letter_pointer(record, "invalid") == expected


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (USER_HEADERS, {}),
        (USER_HEADERS + DLQ_HEADERS[:2], {"reason": "invalid", "topic": "posts"}),
        (
            [("codeword.reason", b"\xff"), ("codeword.topic", None)],
            {"reason": "\ufffd", "topic": ""},
        ),
    ],
)
def test_parse_dlq_headers_returns_prefixed_headers(headers, expected):
    assert parse_dlq_headers(build_record(b"", headers=headers)) == expected


@pytest.mark.parametrize(
    ("headers", "repair", "expected_value", "expected_timestamp"),
    [
        (DLQ_HEADERS, None, b"{", b"1700000000000"),
        (DLQ_HEADERS, b"{}", b"{}", b"1700000000000"),
        ([], None, b"{", b"42"),
    ],
)
def test_build_replay_message_applies_repair(headers, repair, expected_value, expected_timestamp):
    dead_letter = build_record(b"{", b"row", timestamp=42, headers=USER_HEADERS + headers)
    expected_headers = [*USER_HEADERS, ("codeword.replayed", expected_timestamp)]
    expected = Message(b"row", expected_value, expected_headers)
    assert build_replay_message(dead_letter, dead_letter, repair) == expected
