"""Stream the lines of a file or of standard input, with transparent gzip decompression."""

import gzip
import io
import zlib
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from codeword.errors import InputError

STDIN = Path("-")
MAX_LINE_CHARS = 16_000_000
GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = "PK\x03\x04"
_HEAD_BYTES = 65_536


@dataclass(frozen=True, slots=True)
class Rejected:
    """An invalid row, which a reader yields instead of a record so that reading can continue.

    `str()` formats it as `<file>, line <line>: <reason>`.

    Attributes:
        file: The path of the file, or `stdin`.
        line: The 1-based number of the line on which the row starts.
        reason: Why the row is invalid, in one line. It never quotes a post.
    """

    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}"


@dataclass(frozen=True, slots=True)
class LineReader:
    """An open text stream that iterates over `(line_number, line)` pairs."""

    name: str
    head: list[str]
    """The first lines, for format detection. They are peeked, so `stream` still yields them."""
    stream: io.TextIOWrapper

    def __iter__(self) -> Generator[tuple[int, str]]:
        """Yield each line, truncated to `MAX_LINE_CHARS`. Callers check it with `validate_line`."""
        lines = iter(lambda: self.stream.readline(MAX_LINE_CHARS), "")
        for line_number, line in enumerate(lines, 1):
            chunk = line
            while len(chunk) == MAX_LINE_CHARS and not chunk.endswith("\n"):
                chunk = self.stream.readline(MAX_LINE_CHARS)
            yield line_number, line


@contextmanager
def open_lines(path: Path) -> Generator[LineReader]:
    """Open `path`, or standard input if it is `STDIN`, as UTF-8 text that may be gzipped.

    Raises:
        InputError: The input is binary or UTF-16, or an I/O error occurs inside the block.
    """
    name = "stdin" if path == STDIN else str(path)
    try:
        raw_file = io.FileIO(0, closefd=False) if path == STDIN else io.FileIO(path)
        with io.BufferedReader(raw_file, _HEAD_BYTES) as file:
            is_gzipped = file.peek(2).startswith(GZIP_MAGIC)
            byte_stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
            head = byte_stream.peek(_HEAD_BYTES).decode("utf-8-sig", "replace")
            if head.count("\0") > len(head) / 10 or head.startswith(_ZIP_MAGIC):
                raise InputError(f"{name} is not UTF-8 text; save it as UTF-8 CSV or JSONL")
            stream = io.TextIOWrapper(byte_stream, "utf-8-sig", "surrogateescape")
            yield LineReader(name, head.splitlines(), stream)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {cause}") from error


def validate_line(line: str) -> str | None:
    """Return an error message if `line` is too long or not UTF-8, and None otherwise.

    `open_lines` decodes each invalid byte to a lone surrogate, which fails to encode here.
    """
    if len(line) >= MAX_LINE_CHARS:
        return f"exceeds the limit of {MAX_LINE_CHARS:,} characters"
    try:
        line.encode()
    except UnicodeEncodeError:
        return "not UTF-8 text"
    return None
