"""The `lexicon check` and `lexicon import` commands."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Exit

from codeword import (
    Detector,
    Device,
    Entry,
    InputError,
    Lexicon,
    PostFields,
    Rejected,
    format_lexicon_csv,
    get_lexicon_path,
    load_model_categories,
    read_lexicon_entries,
    read_posts,
    read_word_list,
)
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_progress
from codeword_streams.errors import ExitCode
from codeword_streams.sanitization import sanitize_text


@options.add_post_field_options
def check_lexicon(
    post_fields: PostFields,
    lexicon_path: Annotated[
        Path | None,
        Argument(metavar="[LEXICON]", description="Lexicon file. Defaults to the model's lexicon."),
    ] = None,
    sample_path: Annotated[
        Path | None,
        declare_option(
            "--sample", metavar="FILE", description="Posts in which to count each term's matches."
        ),
    ] = None,
    max_terms: Annotated[
        int, declare_option("--top", ge=1, description="Maximum number of terms to list.")
    ] = 20,
    model_directory: options.ModelOption = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Report every invalid row of a lexicon, and its most frequent terms in a sample of posts."""
    from codeword.evaluation import count_top_terms

    lexicon_path = lexicon_path or get_lexicon_path(model_directory)
    rows = list(read_lexicon_entries(lexicon_path, load_model_categories(model_directory)))
    lexicon, rejected_count = _build_lexicon(rows, lexicon_path)
    if rejected_count:
        raise Exit(ExitCode.REJECTED_ROWS)
    category_counts = Counter(
        category
        for entry in lexicon.entries.values()
        for category in sorted({sense.category for sense in entry.senses})
    )
    batch_reader = PrefetchingBatchReader(
        read_posts(sample_path, post_fields) if sample_path else ()
    )
    top_terms = []
    if sample_path:
        detector = Detector.load(model_directory, lexicon=lexicon_path, device=device)
        with show_progress() as on_progress:
            top_terms = count_top_terms(detector, batch_reader.iter_texts(), max_terms, on_progress)

    if sys.stdout.isatty():
        from codeword_streams.cli.tables import print_lexicon_summary

        print_lexicon_summary(len(lexicon.entries), category_counts, top_terms)
    else:
        report = {
            "lexicon": lexicon.fingerprint,
            "terms": len(lexicon.entries),
            "categories": category_counts,
            "busiest": top_terms,
        }
        write_lines([msgspec.json.encode(report)])
    batch_reader.exit_if_any_rejected()


def import_word_list(
    word_list_path: Annotated[
        Path, Argument(metavar="WORDS", description="File with one term per line; - reads stdin.")
    ],
    category: Annotated[
        str, declare_option("--category", metavar="NAME", description="Category of all the terms.")
    ],
    meaning: Annotated[
        str, declare_option("--meaning", metavar="NAME", description="Meaning of all the terms.")
    ] = "",
    output_path: Annotated[
        Path | None,
        declare_option(
            "--out", metavar="FILE", description="New file to write instead of standard output."
        ),
    ] = None,
    model_directory: options.ModelOption = None,
    config_path: options.ConfigOption = None,
) -> None:
    """Convert a word list to a lexicon."""
    categories = load_model_categories(model_directory)
    # Validate --category and --meaning once, so that their error is not reported for every row.
    Entry.from_row("any", category, meaning, categories)
    rows: list[Entry | Rejected] = []
    for line_number, term in read_word_list(word_list_path):
        try:
            rows.append(Entry.from_row(sanitize_text(term), category, meaning, categories))
        except InputError as error:
            rows.append(Rejected(str(word_list_path), line_number, str(error)))
    lexicon, rejected_count = _build_lexicon(rows, word_list_path)
    lexicon_csv = format_lexicon_csv(lexicon.entries.values()).encode()
    if output_path:
        with output_path.open("xb") as output_file:
            output_file.write(lexicon_csv)
    else:
        write_lines(lexicon_csv.splitlines())
    if rejected_count:
        raise Exit(ExitCode.REJECTED_ROWS)


def _build_lexicon(rows: list[Entry | Rejected], path: Path) -> tuple[Lexicon, int]:
    """Return a lexicon of the valid `rows` of `path`, and the count of rejected rows.

    Rejected rows are reported on standard error.
    """
    if not rows:
        raise InputError(f"{path} has no terms")
    rejected_rows = [row for row in rows if isinstance(row, Rejected)]
    for row in rejected_rows:
        print_stderr(f"codeword: {row}")
    return Lexicon.from_entries(row for row in rows if isinstance(row, Entry)), len(rejected_rows)
