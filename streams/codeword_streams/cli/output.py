"""Write results to standard output: a table on a terminal, and JSONL otherwise."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence

import typer

from codeword import Result
from codeword_streams.sanitization import sanitize_text

_DELETE_OR_NON_ASCII_PATTERN = re.compile(r"[^\x00-\x7e]+")


def create_result_writer() -> Callable[[Sequence[Result]], None]:
    """Return a function that writes a batch of results in the format for standard output."""
    if sys.stdout.isatty():
        from codeword_streams.cli.tables import FlagTable

        return FlagTable().print_results
    return lambda results: write_lines(result.to_json() for result in results)


def write_lines(lines: Iterable[bytes]) -> None:
    """Write `lines` to standard output and flush. Raise `typer.Exit` on a broken pipe."""
    try:
        sys.stdout.buffer.writelines(_escape_control_characters(line) + b"\n" for line in lines)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Otherwise the flush at interpreter exit would raise the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, closed the pipe
            raise typer.Exit from None
        raise


def _escape_control_characters(line: bytes) -> bytes:
    """Escape the control characters in `line`, because piped output often reaches a terminal.

    JSON encoders escape only U+0000 to U+001F.
    """
    if line.isascii() and b"\x7f" not in line:
        return line
    return _DELETE_OR_NON_ASCII_PATTERN.sub(_escape_match, line.decode()).encode()


def _escape_match(match: re.Match[str]) -> str:
    text = match[0]
    return text if sanitize_text(text) == text else json.dumps(text)[1:-1]
