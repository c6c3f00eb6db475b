"""Read, format and append to lexicon CSV files."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from codeword.errors import InputError
from codeword.io.csv_reader import escape_formula, find_header, read_rows, unescape_formula
from codeword.io.line_reader import GZIP_MAGIC, Rejected, open_lines
from codeword.lexicon import Categories, Entry, Lexicon

MAX_ROWS = 1_000_000
_REQUIRED_COLUMNS = ["term", "category"]
_COLUMNS = [*_REQUIRED_COLUMNS, "meanings"]


def read_lexicon_entries(path: Path, categories: Categories) -> Iterator[Entry | Rejected]:
    """Yield an entry for each row of `path`, or a `Rejected` if it is invalid for `categories`."""
    with open_lines(path) as lines:
        if not lines.head:
            return
        for row_count, row in enumerate(read_rows(lines, _REQUIRED_COLUMNS), 1):
            if row_count > MAX_ROWS:
                raise InputError(f"{lines.name} exceeds the limit of {MAX_ROWS:,} rows")
            if isinstance(row, Rejected):
                yield row
                continue
            term, category = (row.cells.get(column, "") for column in _REQUIRED_COLUMNS)
            meanings = row.cells.get("meanings", row.cells.get("meaning", ""))
            try:
                yield Entry.from_row(unescape_formula(term), category, meanings, categories)
            except InputError as error:
                yield Rejected(lines.name, row.line, str(error))


def load_lexicon(path: Path, categories: Categories) -> Lexicon:
    """Load the lexicon at `path`. A row that is invalid for `categories` raises `InputError`."""
    entries = []
    for entry in read_lexicon_entries(path, categories):
        if isinstance(entry, Rejected):
            raise InputError(str(entry))
        entries.append(entry)
    return Lexicon.from_entries(entries)


def format_lexicon_csv(entries: Iterable[Entry]) -> str:
    """Format `entries` as CSV with a header, and one row per term and category."""
    return _format_csv([_COLUMNS, *(row for entry in entries for row in _to_rows(entry))], ",")


def append_lexicon_entry(path: Path, entry: Entry, categories: Categories) -> None:
    """Append `entry` to the lexicon at `path`, unless its term is already listed.

    Use the file's delimiter, column order and line endings, and leave its existing bytes unchanged.

    Raises:
        InputError: The file is gzipped, or is not a valid lexicon for `categories`.
    """
    if load_lexicon(path, categories).has_term(entry.term):
        return
    if not path.stat().st_size:
        path.write_text(format_lexicon_csv([]), "utf-8")
    with open_lines(path) as lines:
        delimiter, columns, _ = find_header(lines.name, iter(lines), _REQUIRED_COLUMNS)
    content = path.read_bytes()
    if content.startswith(GZIP_MAGIC):
        raise InputError(f"cannot append to {path}: the file is gzipped")
    rows = (
        {"term": term, "category": category, "meanings": meanings, "meaning": meanings}
        for term, category, meanings in _to_rows(entry)
    )
    csv_text = _format_csv(([row.get(column, "") for column in columns] for row in rows), delimiter)
    with path.open("a", encoding="utf-8", newline="\r\n" if b"\r\n" in content else "\n") as file:
        file.write(csv_text if content.endswith((b"\n", b"\r")) else f"\n{csv_text}")
        file.flush()
        os.fsync(file.fileno())


def _to_rows(entry: Entry) -> Iterator[list[str]]:
    senses = sorted((category, meaning or "") for category, meaning in entry.senses)
    for category, group in groupby(senses, key=lambda sense: sense[0]):
        meanings = ";".join(meaning for _, meaning in group if meaning)
        yield [escape_formula(entry.term), category, meanings]


def _format_csv(rows: Iterable[list[str]], delimiter: str) -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return output.getvalue()
