"""Stream the posts of a JSONL, CSV, TSV or plain text file."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from codeword.errors import BadRecordError
from codeword.io.csv_reader import normalize_column_name, read_rows
from codeword.io.line_reader import Rejected, open_lines
from codeword.io.post_parser import parse_post
from codeword.io.record_reader import FileFormat, Record, detect_format, read_line_records
from codeword.posts import DEFAULT_FIELDS, Post, PostFields
from codeword.progress import ProgressCallback

log = logging.getLogger(__name__)

_PROGRESS_INTERVAL_RECORDS = 1000


def read_posts(
    path: Path, fields: PostFields = DEFAULT_FIELDS, file_format: FileFormat = FileFormat.AUTO
) -> Iterator[Post | Rejected]:
    """Stream the posts of a file. The file is opened when iteration starts.

    Args:
        path: A UTF-8 JSONL, CSV, TSV or plain text file, which may be gzipped. `Path("-")` is
            standard input.
        fields: The names of the text and ID fields.
        file_format: The format of the file. `AUTO` detects it from the suffix or the first lines.

    Yields:
        A `Post` for each valid row and a `Rejected` for each invalid row, in file order. Blank
        lines are skipped. A post with no ID gets the ID `<file name>:<line number>`.

    Raises:
        InputError: The file is unreadable, is not UTF-8 text, is JSON but not JSONL, or is CSV
            with no usable header or too many quoting errors.
    """
    with open_lines(path) as lines:
        if file_format is FileFormat.AUTO:
            file_format = detect_format(lines, fields)
        records: Iterator[Record | Rejected]
        if file_format is FileFormat.CSV:
            records = read_rows(lines, [fields.text])
            fields = PostFields(
                normalize_column_name(fields.text), normalize_column_name(fields.id)
            )
        else:
            records = read_line_records(
                lines, fields.text if file_format is FileFormat.LINES else None
            )
        file_name = Path(lines.name).name
        for record in records:
            if isinstance(record, Rejected):
                yield record
                continue
            line_number, values = record
            try:
                yield parse_post(values, f"{file_name}:{line_number}", fields=fields)
            except BadRecordError as error:
                yield Rejected(lines.name, line_number, str(error))


def read_corpora(paths: Sequence[Path], progress: ProgressCallback) -> Iterator[Post]:
    """Yield the valid posts in `paths`, logging invalid rows and reporting to `progress`."""
    for path in paths:
        for record_count, record in enumerate(read_posts(path), 1):
            if isinstance(record, Rejected):
                log.warning("skipped %s", record)
            else:
                yield record
            if record_count % _PROGRESS_INTERVAL_RECORDS == 0:
                progress(f"Reading {path.name}", record_count, None)
