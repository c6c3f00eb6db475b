"""Stream the rows of a CSV or TSV file, detecting its header and delimiter."""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from codeword.errors import InputError
from codeword.io.line_reader import MAX_LINE_CHARS, LineReader, Rejected, open_lines, validate_line

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE_NUMBER = 50
_MAX_HEADER_CHARS = 1_000_000
# Reparsed lines per line read. The limit keeps recovery from quoting errors linear in time.
_MAX_REPARSE_RATIO = 20
_QUOTING_ERROR = "unclosed or unescaped quotation mark"
_FORMULA_PREFIXES = ("=", "+", "-", "@")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))


class Header(NamedTuple):
    """A file's dialect and normalized column names."""

    delimiter: str
    columns: list[str]
    skip_initial_space: bool
    """Whether a space follows the delimiter, as is common in manually typed files."""


class Row(NamedTuple):
    """A data row and the number of the line on which it starts."""

    line: int
    cells: dict[str, str]
    """The cells, keyed by normalized column name."""


def normalize_column_name(name: str) -> str:
    """Convert `name` to snake case: "Created At" and "created-at" become `created_at`."""
    return "_".join(name.removeprefix("\ufeff").casefold().replace("-", " ").split())


def parse_header(line: str, required_columns: Collection[str]) -> Header | None:
    """Parse `line` with the first delimiter that yields all `required_columns`, or return None."""
    for delimiter in _DELIMITERS if len(line) <= _MAX_HEADER_CHARS else "":
        columns = [
            normalize_column_name(cell.strip().strip("\"'")) for cell in line.split(delimiter)
        ]
        if all(normalize_column_name(name) in columns for name in required_columns):
            if '"' in line:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                columns = list(map(normalize_column_name, cells))
            return Header(delimiter, columns, skip_initial_space=f"{delimiter} " in line)
    return None


def find_header(
    file_name: str, numbered_lines: Iterator[tuple[int, str]], required_columns: Collection[str]
) -> Header:
    """Consume `numbered_lines` through the first header that has all `required_columns`.

    Raises:
        InputError: `file_name` has no such header near its start, or repeats a required column.
    """
    for _, line in islice(numbered_lines, _MAX_HEADER_LINE_NUMBER):
        if header := parse_header(line, required_columns):
            for column in required_columns:
                if header.columns.count(normalize_column_name(column)) > 1:
                    raise InputError(f"{file_name} has more than one column named {column!r}")
            return header
    column_names = " and ".join(map(repr, required_columns))
    raise InputError(f"{file_name} has no header row with {column_names}")


def read_rows(lines: LineReader, required_columns: Collection[str]) -> Iterator[Row | Rejected]:
    """Yield each data row of `lines`, or a `Rejected` if it is malformed.

    Skip blank rows, repeated headers, and the lines above the header with `required_columns`.
    """
    numbered_lines = iter(lines)
    header = find_header(lines.name, numbered_lines, required_columns)
    delimiter, columns, _ = header
    for line_number, cells in _parse_records(lines.name, numbered_lines, header):
        if isinstance(cells, str):
            yield Rejected(lines.name, line_number, reason=cells)
            continue
        if len(columns) == 1:
            cells = [delimiter.join(cells)]
        content = "".join(cells)
        if not content.strip() or _is_repeated_header(cells, columns):
            continue
        if reason := validate_line(content):
            yield Rejected(lines.name, line_number, reason)
        elif "".join(cells[len(columns) :]).strip():
            reason = (
                f"more cells than columns ({len(cells)} > {len(columns)}); "
                f"quote any cell that contains {delimiter!r}"
            )
            yield Rejected(lines.name, line_number, reason)
        else:
            yield Row(line_number, dict(zip(columns, cells, strict=False)))


def read_strict_rows(path: Path, required_columns: Collection[str]) -> Iterator[Row]:
    """Yield the rows of `path`, which has `required_columns`. A bad row raises `InputError`."""
    with open_lines(path) as lines:
        for row in read_rows(lines, required_columns):
            if isinstance(row, Rejected):
                raise InputError(str(row))
            yield row


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_PREFIXES) else text


def unescape_formula(cell: str) -> str:
    """Remove from `cell` the apostrophe that `escape_formula` adds."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_PREFIXES) else cell


def _is_repeated_header(cells: list[str], columns: list[str]) -> bool:
    """Return whether `cells` equal the header's `columns`, as happens in concatenated files.

    Quotes are ignored, because the parser leaves them in a cell that follows a byte order mark.
    """
    return len(cells) == len(columns) and all(
        normalize_column_name(cell.replace('"', "")) == column
        for cell, column in zip(cells, columns, strict=True)
    )


def _parse_records(
    file_name: str, numbered_lines: Iterator[tuple[int, str]], header: Header
) -> Iterator[tuple[int, list[str] | str]]:
    """Yield the first line number of each record, with its cells or an error message."""
    pending_lines: deque[tuple[int, str]] = deque()
    record_lines: list[tuple[int, str]] = []
    record_char_count = reparsed_line_count = 0

    def iterate_lines() -> Iterable[str]:
        nonlocal record_char_count
        while line := pending_lines.popleft() if pending_lines else next(numbered_lines, None):
            record_char_count = (record_char_count if record_lines else 0) + len(line[1])
            record_lines.append(line)
            if record_char_count >= MAX_LINE_CHARS:
                raise csv.Error
            yield line[1]

    while True:
        try:
            reader = csv.reader(
                iterate_lines(),
                delimiter=header.delimiter,
                skipinitialspace=header.skip_initial_space,
                strict=True,
            )
            for cells in reader:
                yield record_lines[0][0], cells
                record_lines.clear()
        except csv.Error:
            # An unclosed quote makes the parser consume the following lines, so reparse those.
            (line_number, line), *following_lines = record_lines
            reparsed_line_count += len(following_lines)
            if reparsed_line_count > _MAX_REPARSE_RATIO * record_lines[-1][0]:
                raise InputError(
                    f"{file_name}, line {line_number} and later: {_QUOTING_ERROR}"
                ) from None
            pending_lines.extendleft(reversed(following_lines))
            record_lines.clear()
            # Most TSV writers do not quote cells, so in TSV the quotation mark is literal text.
            fallback = line.rstrip("\n").split("\t") if header.delimiter == "\t" else _QUOTING_ERROR
            yield line_number, validate_line(line) or fallback
        else:
            return
