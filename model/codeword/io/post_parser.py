"""Parse a post from a JSON object or a CSV row."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime

from codeword.errors import BadRecordError, TooLargeError
from codeword.posts import DEFAULT_FIELDS, MAX_NAME_CHARS, MAX_TEXT_CHARS, Post, PostFields
from codeword.preprocessing.normalization import replace_surrogates

MAX_NESTING_DEPTH = 500
_NESTING_ERROR = f"JSON nesting exceeds the limit of {MAX_NESTING_DEPTH} levels"
# This value is the year 5138 in seconds, and 1973 in milliseconds.
_MIN_EPOCH_MILLISECONDS = 1e11
# No sign or leading zero. The digit limit exceeds any list's length and keeps `int` from raising.
_ARRAY_INDEX = re.compile("0|[1-9][0-9]{0,18}")


def parse_json_object(document: str) -> dict[str, object]:
    """Parse `document` as a JSON object.

    Raises:
        BadRecordError: It is not valid JSON, not an object, or deeper than `MAX_NESTING_DEPTH`.
    """
    # msgspec is faster, but rejects the lone surrogates that clients write when they truncate text.
    try:
        record = json.loads(document)
    except RecursionError:
        raise BadRecordError(_NESTING_ERROR) from None
    except ValueError:
        raise BadRecordError("not valid JSON") from None
    if not isinstance(record, dict):
        raise BadRecordError("not a JSON object")
    # The parser's own recursion limit depends on the stack size of the calling thread.
    if len(document) > 2 * MAX_NESTING_DEPTH and _exceeds_max_depth(record):
        raise BadRecordError(_NESTING_ERROR)
    return record


def decode_json_object(document: bytes | bytearray) -> dict[str, object]:
    """Decode `document` as UTF-8 and parse it as a JSON object, or raise `BadRecordError`."""
    try:
        return parse_json_object(document.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadRecordError("not UTF-8 text") from None


def parse_post(
    record: Mapping[str, object],
    default_id: str,
    default_time: datetime | None = None,
    fields: PostFields = DEFAULT_FIELDS,
) -> Post:
    """Validate `record` and convert it to a post.

    Args:
        record: A JSON object, or the cells of a CSV row.
        default_id: The ID to use if `record` has none.
        default_time: The creation time to use if `record` has no valid one.
        fields: The names of the text and ID fields.

    Raises:
        TooLargeError: The text exceeds `MAX_TEXT_CHARS`.
        BadRecordError: The text is missing, or the text, ID or source is invalid.
    """
    deleted = str(record.get("deleted")).strip().lower() == "true"
    text = "" if deleted else _get_field(record, fields.text)
    if text is None:
        raise BadRecordError(f"no {fields.text!r} field")
    if not isinstance(text, str):
        raise BadRecordError(f"{fields.text!r} must be a string, got {type(text).__name__}")
    if len(text) > MAX_TEXT_CHARS:
        raise TooLargeError(
            f"{fields.text!r} must have at most {MAX_TEXT_CHARS:,} characters, got {len(text):,}"
        )
    post_id = _parse_identifier(_get_field(record, fields.id), fields.id)
    return Post(
        id=post_id or _parse_identifier(default_id, "key"),
        text=replace_surrogates(text),
        source=_parse_identifier(record.get("source"), "source") or None,
        created_at=parse_time(record.get("created_at")) or default_time,
        deleted=deleted,
    )


def parse_time(value: object) -> datetime | None:
    """Parse `value` as ISO 8601, epoch seconds or epoch milliseconds, or return None.

    The result is in UTC, which is also assumed if `value` has no time zone.
    """
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = str(value).strip().upper().removesuffix("UTC").strip().replace("/", "-")
    try:
        # Eight digits are a date, such as 20270104.
        if text.replace(".", "", 1).isdecimal() and len(text) != 8:
            epoch_time = float(text)
            seconds = epoch_time / 1000 if epoch_time >= _MIN_EPOCH_MILLISECONDS else epoch_time
            return datetime.fromtimestamp(seconds, UTC)
        timestamp = datetime.fromisoformat(text)
        return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _exceeds_max_depth(record: dict[str, object]) -> bool:
    containers: list[dict[str, object] | list[object]] = [record]
    for _ in range(MAX_NESTING_DEPTH):
        containers = [
            child
            for parent in containers
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not containers:
            return False
    return True


def _get_field(record: object, path: str) -> object:
    """Return the value at the dotted `path` in `record`, or None.

    A key that contains dots takes precedence over a path through nested objects and arrays.
    """
    if isinstance(record, list):
        key, dot, subpath = path.partition(".")
        if not _ARRAY_INDEX.fullmatch(key) or (index := int(key)) >= len(record):
            return None
        return _get_field(record[index], subpath) if dot else record[index]
    if not isinstance(record, (dict, Mapping)):  # checking `dict` first skips the slow ABC check
        return None
    if path in record or "." not in path:
        return record.get(path)
    for dot_index in (offset for offset, character in enumerate(path) if character == "."):
        if (value := _get_field(record.get(path[:dot_index]), path[dot_index + 1 :])) is not None:
            return value
    return None


def _parse_identifier(value: object, field_name: str) -> str:
    """Convert `value`, an ID or a source, to a string that is empty if `value` is None."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # data frames write 12 as 12.0 in a column with missing values
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise BadRecordError(
            f"{field_name!r} must be a string or an integer, got {type(value).__name__}"
        )
    identifier = str(value)
    if len(identifier) > MAX_NAME_CHARS:
        raise BadRecordError(
            f"{field_name!r} must have at most {MAX_NAME_CHARS:,} characters, "
            f"got {len(identifier):,}"
        )
    return replace_surrogates(identifier)
