"""Decode input records into posts, and build result and dead-letter messages."""

from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from codeword import BadRecordError, Post, PostFields, decode_json_object, parse_post, parse_time
from codeword_streams.kafka.producer import Message
from codeword_streams.store.version import RecordVersion

_HEADER_PREFIX = "codeword."
_REPLAYED_HEADER = f"{_HEADER_PREFIX}replayed"


class DecodedRecord(NamedTuple):
    """An input record with its version and its post."""

    record: ConsumerRecord
    version: RecordVersion
    post: Post | None
    """None for a tombstone, which deletes the posts that were sent under `record.key`."""
    post_key: str | None
    is_deletion: bool
    """Whether the record is a tombstone, or a post with `"deleted": true`."""


def decode_record(record: ConsumerRecord, topic_id: str, fields: PostFields) -> DecodedRecord:
    """Decode `record` of the topic `topic_id`, reading the text and the id from `fields`.

    Raises:
        BadRecordError: `record` is neither a valid post nor a tombstone with a key.
    """
    version = get_record_version(record, topic_id)
    if record.value is None:
        if not record.key:
            raise BadRecordError("record has no value and no key")
        return DecodedRecord(record, version, None, None, True)
    raw_fields = decode_json_object(record.value)
    default_id = (record.key or b"").decode(errors="backslashreplace") or format_record_id(record)
    post = parse_post(raw_fields, default_id, parse_time(version.timestamp / 1000), fields)
    return DecodedRecord(record, version, post, post.key, post.deleted)


def get_record_version(record: ConsumerRecord, topic_id: str) -> RecordVersion:
    """Return the version of `record`, which was consumed from the topic `topic_id`."""
    for name, value in record.headers:
        # A replayed dead letter has a new offset, but is ordered by its original timestamp.
        if name == _REPLAYED_HEADER and value and value.isdigit() and len(value) < 19:
            return RecordVersion("replayed", int(value), int(value))
    return RecordVersion(f"{topic_id}/{record.partition}", record.offset, record.timestamp)


def format_record_id(record: ConsumerRecord) -> str:
    """Return `<topic>:<partition>:<offset>` for `record`."""
    return f"{record.topic}:{record.partition}:{record.offset}"


def build_result_message(post_key: str, document: bytes, version: RecordVersion) -> Message:
    """Return a message with the key `post_key`, the value `document` and a `version` header."""
    headers = [(f"{_HEADER_PREFIX}version", str(version).encode())]
    return Message(post_key.encode(), document, headers)


def build_dead_letter(record: ConsumerRecord, reason: str) -> Message:
    """Return a copy of `record` with added headers for its position and `reason`."""
    headers = _get_user_headers(record) + _build_dlq_headers(record, reason)
    return Message(record.key, record.value or b"", headers)


def build_dead_letter_pointer(record: ConsumerRecord, reason: str) -> Message:
    """Return a dead letter with only `reason` and the position of `record`, too large to copy."""
    headers = [*_build_dlq_headers(record, reason), (f"{_HEADER_PREFIX}omitted", b"true")]
    return Message(None, b"", headers)


def parse_dlq_headers(dead_letter: ConsumerRecord) -> dict[str, str]:
    """Return the headers that the worker added to `dead_letter`, without their prefix."""
    return {
        name.removeprefix(_HEADER_PREFIX): (value or b"").decode(errors="replace")
        for name, value in dead_letter.headers
        if name.startswith(_HEADER_PREFIX)
    }


def build_replay_message(
    dead_letter: ConsumerRecord, original: ConsumerRecord, repair: bytes | None
) -> Message:
    """Return a copy of `original`, with the value `repair` if set, to replay `dead_letter`."""
    # A record that another producer wrote to the dead-letter topic has no timestamp header.
    original_timestamp = parse_dlq_headers(dead_letter).get("timestamp", str(dead_letter.timestamp))
    headers = [*_get_user_headers(original), (_REPLAYED_HEADER, original_timestamp.encode())]
    return Message(original.key, repair or original.value or b"", headers)


def _get_user_headers(record: ConsumerRecord) -> list[tuple[str, bytes]]:
    return [
        (name, value or b"")
        for name, value in record.headers
        if not name.startswith(_HEADER_PREFIX)
    ]


def _build_dlq_headers(record: ConsumerRecord, reason: str) -> list[tuple[str, bytes]]:
    headers = {
        "reason": reason,
        "topic": record.topic,
        "partition": record.partition,
        "offset": record.offset,
        "timestamp": get_record_version(record, "").timestamp,
    }
    return [(_HEADER_PREFIX + name, str(value).encode()) for name, value in headers.items()]
