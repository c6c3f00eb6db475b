"""Detect the format of a file, and stream its records."""

import re
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum, auto
from pathlib import Path

import msgspec

from codeword.errors import BadRecordError, InputError
from codeword.io.csv_reader import normalize_column_name, parse_header, read_rows
from codeword.io.line_reader import LineReader, Rejected, open_lines, validate_line
from codeword.io.post_parser import parse_json_object
from codeword.posts import DEFAULT_FIELDS, PostFields

type Record = tuple[int, Mapping[str, object]]
"""A line number, and the fields of the record that starts on that line."""


class FileFormat(StrEnum):
    """An input file format. `CSV` includes TSV, and `LINES` is one text per line."""

    AUTO = auto()
    JSONL = auto()
    CSV = auto()
    LINES = auto()


_FORMAT_BY_SUFFIX = {
    ".jsonl": FileFormat.JSONL,
    ".ndjson": FileFormat.JSONL,
    ".json": FileFormat.JSONL,
    ".csv": FileFormat.CSV,
    ".tsv": FileFormat.CSV,
}
# Matches the start of a JSON array or of indented JSON. A complete array on the first line does not
# match if more lines follow, because it is then only an invalid JSONL row.
_NON_JSONL_START = re.compile(r'\s*(?:(?P<array>\[\s*\{(?!.*\] *\n\s*\S)\s*")|\{ *\n\s*")')


def read_records(path: Path, required_columns: Collection[str]) -> Iterator[Record | Rejected]:
    """Yield the records of `path`, which is JSONL, or CSV with `required_columns`."""
    with open_lines(path) as lines:
        if detect_format(lines, DEFAULT_FIELDS) is FileFormat.JSONL:
            yield from read_line_records(lines)
        else:
            yield from read_rows(lines, required_columns)


def read_typed_records[T](path: Path, record_type: type[T]) -> Iterator[T | Rejected]:
    """Yield each line of `path`, the JSONL output of a command, as a `record_type` or `Rejected`.

    Raises:
        InputError: The first record is invalid, which indicates the wrong file.
    """
    with open_lines(path) as lines:
        for index, record in enumerate(read_line_records(lines)):
            typed_record: T | Rejected
            if isinstance(record, Rejected):
                typed_record = record
            else:
                line_number, fields = record
                try:
                    typed_record = msgspec.convert(fields, record_type)
                except msgspec.ValidationError as error:
                    typed_record = Rejected(lines.name, line_number, str(error))
            if index == 0 and isinstance(typed_record, Rejected):
                type_name = record_type.__name__.lower()
                raise InputError(f"{typed_record}; each line must be a {type_name}")
            yield typed_record


def read_line_records(
    lines: LineReader, text_field: str | None = None
) -> Iterator[Record | Rejected]:
    """Parse each non-blank line of `lines` as a JSON object, or as the value of `text_field`.

    Raises:
        InputError: `text_field` is None, and the file is a JSON array or indented JSON.
    """
    if not text_field and (match := _NON_JSONL_START.match("\n".join(lines.head))):
        actual_format = "one JSON array" if match["array"] else "indented JSON"
        raise InputError(f"{lines.name} is {actual_format}; expected one object on each line")
    for line_number, line in lines:
        try:
            if reason := validate_line(line):
                raise BadRecordError(reason)
            # Concatenated files have byte order marks after the first line.
            line = line.removeprefix("\ufeff").removesuffix("\n")
            if line.strip():
                yield line_number, {text_field: line} if text_field else parse_json_object(line)
        except BadRecordError as error:
            yield Rejected(lines.name, line_number, str(error))


def detect_format(lines: LineReader, fields: PostFields) -> FileFormat:
    """Detect the format of `lines` from its suffix, or else from its first ten non-blank lines.

    Without a known suffix, CSV is recognized by a header that contains the names in `fields`.
    """
    suffix = Path(lines.name.lower().removesuffix(".gz")).suffix
    if suffix in _FORMAT_BY_SUFFIX:
        return _FORMAT_BY_SUFFIX[suffix]
    head = [line.lstrip() for line in lines.head if line.strip()][:10]
    json_line_count = sum(line.startswith(('{"', '{ "', '[{"')) for line in head)
    if 2 * json_line_count >= len(head) or _NON_JSONL_START.match("\n".join(head)):
        return FileFormat.JSONL
    for index, line in enumerate(head):
        header = parse_header(line, [fields.text])
        # After the first line, also require the ID column, so that a post is not read as a header.
        if header and (index == 0 or normalize_column_name(fields.id) in header.columns):
            return FileFormat.CSV
    return FileFormat.LINES
