"""Stream scan results into the HTML report, in constant memory."""

import base64
import hashlib
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import BinaryIO

import msgspec

from codeword import Detector, InputError, Post, Result


class HtmlReport:
    """Writes the report's embedded JSON Lines to `file`: one line per post, then a summary."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._post_count = 0

    def add_results(self, posts: Iterable[Post], results: Iterable[Result]) -> None:
        """Count `posts`, and write those whose element of `results` has flags."""
        for post, result in zip(posts, results, strict=True):
            self._post_count += 1
            if result.flags:
                self._write_json_line({"text": post.text, "result": result})

    def write_summary(self, model_version: str, is_complete: bool) -> None:
        """Write the last line: the post count, `model_version` and `is_complete`."""
        self._write_json_line(
            {"post_count": self._post_count, "model": model_version, "is_complete": is_complete}
        )

    def _write_json_line(self, value: object) -> None:
        # Escape "<", so that a post cannot close the enclosing script element.
        self._file.write(msgspec.json.encode(value).replace(b"<", rb"\u003c") + b"\n")


@contextmanager
def open_html_report(path: Path, detector: Detector) -> Generator[HtmlReport]:
    """Yield a report at `path` for the results of `detector`.

    An interrupted scan still leaves a valid report, which is marked as incomplete.
    """
    if path.suffix.lower() not in (".html", ".htm"):  # prevents overwriting an input file
        raise InputError(f"--html must end in .html or .htm, got {path}")
    template, style, script = (
        Path(__file__).with_name(f"page.{extension}").read_text("utf-8")
        for extension in ("html", "css", "js")
    )
    hashes = {"style_hash": _compute_csp_hash(style), "script_hash": _compute_csp_hash(script)}
    prefix, suffix = (
        Template(fragment).substitute(hashes, style=style, script=script).encode()
        for fragment in template.split("$data")
    )
    with path.open("wb") as file:
        file.write(prefix)
        report, is_complete = HtmlReport(file), False
        try:
            yield report
            is_complete = True
        finally:
            report.write_summary(detector.model_version, is_complete)
            file.write(suffix)


def _compute_csp_hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
