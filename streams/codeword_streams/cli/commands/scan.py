"""The `demo` and `scan` commands: run the detector on a file, without Kafka or Redis."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument

from codeword import (
    SAMPLE_POSTS_PATH,
    STDIN,
    Detector,
    Device,
    FileFormat,
    InputError,
    Post,
    PostFields,
    Rejected,
    read_posts,
)
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader, parse_text_arguments
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.detector_options import DetectorOptions, add_detector_options
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import create_result_writer
from codeword_streams.cli.progress import show_progress
from codeword_streams.html_report.writer import open_html_report

HtmlOption = Annotated[
    Path | None,
    declare_option(
        "--html", metavar="FILE", description="Also write an HTML report of the flagged posts."
    ),
]


def run_demo(
    include_literal: options.IncludeLiteralOption = False, html_path: HtmlOption = None
) -> None:
    """Scan the bundled sample posts. Requires no broker and no network."""
    detector = Detector.load(device=Device.CPU)
    _scan_rows(detector, read_posts(SAMPLE_POSTS_PATH), include_literal, html_path)


@add_detector_options
@options.add_post_field_options
def scan_posts(
    detector_options: DetectorOptions,
    post_fields: PostFields,
    posts_path: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]",
            description="JSONL, CSV, TSV or plain text, optionally gzipped; - reads stdin.",
        ),
    ] = None,
    texts: Annotated[
        list[str] | None,
        declare_option(
            "--text", repeatable=True, description="Text to scan instead of FILE. Repeatable."
        ),
    ] = None,
    include_literal: options.IncludeLiteralOption = False,
    html_path: HtmlOption = None,
    file_format: options.FormatOption = FileFormat.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Flag code words in a file of posts. Prints a table, or JSONL when piped."""
    detector = detector_options.load_detector()
    if texts and posts_path:
        raise InputError("FILE and --text are mutually exclusive")
    if not texts and not posts_path and sys.stdin.isatty():
        raise InputError("no input: pass FILE, --text, or - to read standard input")
    rows = (
        parse_text_arguments(texts)
        if texts
        else read_posts(posts_path or STDIN, post_fields, file_format)
    )
    _scan_rows(detector, rows, include_literal, html_path)


def _scan_rows(
    detector: Detector,
    rows: Iterable[Post | Rejected],
    include_literal: bool,
    html_path: Path | None,
) -> None:
    batch_reader = PrefetchingBatchReader(rows)
    write_results = create_result_writer()
    post_count = candidate_count = flagged_count = 0
    if sys.stderr.isatty() or detector.device is Device.CUDA:
        print_stderr(f"Scoring on {detector.device_note}.")
    with (
        open_html_report(html_path, detector) if html_path else nullcontext() as html_report,
        # On a terminal, the growing table already indicates progress.
        show_progress(enabled=not sys.stdout.isatty()) as on_progress,
    ):
        for posts in batch_reader:
            results, batch_candidate_count = detector.scan_posts(
                posts, include_literal=include_literal
            )
            write_results([result for result in results if include_literal or result.flags])
            if html_report:
                html_report.add_results(posts, results)
            post_count += len(posts)
            candidate_count += batch_candidate_count
            flagged_count += sum(any(flag.flagged for flag in result.flags) for result in results)
            on_progress("Scanning posts", post_count, None)
    if sys.stderr.isatty():
        print_stderr(
            f"Posts: {post_count:,}. Lexicon matches: {candidate_count:,}. "
            f"Posts flagged: {flagged_count:,}."
        )
    batch_reader.exit_if_any_rejected()
