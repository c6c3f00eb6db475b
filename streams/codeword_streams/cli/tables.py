"""Print flags and metrics as terminal tables. Post text is never interpreted as Rich markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from codeword import Flag, Result
from codeword_streams.sanitization import sanitize_text

if TYPE_CHECKING:
    from codeword.discovery import Suggestion
    from codeword.evaluation import EvaluationReport, MetricsWithIntervals, SystemMetrics, TermCount
    from codeword.training import AdaptationReport

# The label and the format string for each JSON key of `bench`.
_THROUGHPUT_ROWS = {
    "device": ("Device", "{}"),
    "posts": ("Posts timed", "{:,}"),
    "posts_per_second": ("Posts per second", "{:,.0f}"),
    "candidates_per_post": ("Lexicon matches per post", "{:.2f}"),
    "encoded_share": ("Matches scored by the encoder", "{:.1%}"),
    "flagged_share": ("Posts flagged", "{:.1%}"),
    "single_post_median_ms": ("Single-post latency, median", "{:.2f} ms"),
    "single_post_p99_ms": ("Single-post latency, 99th percentile", "{:.2f} ms"),
    "peak_memory_mb": ("Peak memory", "{:,} MB"),
    "workers_needed": ("Workers and partitions required for --rate", "{:,}"),
}


class FlagTable:
    """A table of flags that is printed batch by batch, and so has fixed column widths."""

    def __init__(self) -> None:
        self._console = Console()
        self._is_header_printed = False

    def print_results(self, results: Sequence[Result]) -> None:
        """Print one row for each flag in `results`. The first batch also prints the header."""
        if not results:
            return
        table = Table(
            Column("Post", width=12, overflow="fold"),
            Column("Word", width=10, overflow="fold"),
            Column("Prediction", width=21, overflow="fold"),
            Column("Score", width=5, justify="right"),
            Column("Context", ratio=1, overflow="fold"),
            box=None,
            padding=(0, 1, 0, 0),
            expand=True,
            show_header=not self._is_header_printed,
        )
        self._is_header_printed = True
        for result in results:
            post_id = _to_plain_text(result.id)
            for flag in result.flags:
                table.add_row(post_id, *_format_flag(flag), style=None if flag.flagged else "dim")
            if result.flags_omitted:
                table.add_row(post_id, "", f"and {result.flags_omitted:,} more", style="dim")
            if not result.flags:
                table.add_row(post_id, "", "no flags", style="dim")
        self._console.print(table)


def print_evaluation_report(report: EvaluationReport) -> None:
    """Print the metrics and the worst errors of `report`."""
    systems = {"Codeword": report.codeword, "Keyword list": report.keyword_list}
    category_table = _create_table("", "", "Precision", "Recall", "F1")
    for category in [None, *report.keyword_list.categories]:
        for system_name, system_metrics in systems.items():
            if metrics := system_metrics.categories.get(category) if category else system_metrics:
                label = _to_plain_text(category or "all")
                category_table.add_row(label, system_name, *_format_intervals(metrics))

    secondary_table = _create_table("", *systems)
    baseline_cells = _format_secondary_metrics(report.keyword_list)
    for metric_name, cell in _format_secondary_metrics(report.codeword).items():
        secondary_table.add_row(metric_name, cell, baseline_cells.get(metric_name, "-"))

    error_table = _create_table("Error", "Score", "Context")
    for error in report.worst_errors:
        error_table.add_row(
            "false negative" if error.coded else "false positive",
            "no match" if error.score is None else f"{error.score:.2f}",
            _highlight_term(error.context, error.text, "bold red"),
        )

    summary = (
        f"Model {report.model} on {report.label_count:,} labels, with 95% confidence intervals. "
        f"Coded labels whose term is not in the lexicon: {report.unmatched_coded_count:,}."
    )
    tables = (category_table, secondary_table, error_table)
    Console().print(_to_plain_text(summary), *(table for table in tables if table.rows))


def print_lexicon_summary(
    term_count: int, category_counts: Mapping[str, int], top_terms: Sequence[TermCount]
) -> None:
    """Print a lexicon's `term_count` and `category_counts`, and a table of any `top_terms`."""
    breakdown = ", ".join(f"{category} {count:,}" for category, count in category_counts.items())
    console = Console()
    console.print(_to_plain_text(f"The lexicon is valid. Terms: {term_count:,} ({breakdown})."))
    if top_terms:
        table = _create_table("Term", "Matches", "Flagged", "Highest-scoring example")
        for counts in top_terms:
            table.add_row(
                _to_plain_text(counts.term),
                str(counts.match_count),
                str(counts.flag_count),
                _highlight_term(counts.example, counts.term, "bold"),
            )
        console.print(table)


def print_suggestions(suggestions: Sequence[Suggestion]) -> None:
    """Print one row for each of `suggestions`, with its first example."""
    table = _create_table("Term", "Score", "Likely meaning", "Count", "Example")
    for suggestion in suggestions:
        table.add_row(
            _to_plain_text(suggestion.term),
            f"{suggestion.score:.2f}",
            _to_plain_text(_format_sense(suggestion)),
            f"{suggestion.count:,}",
            _highlight_term(suggestion.examples[0], suggestion.term, "bold red"),
        )
    Console().print(table)


def print_adaptation_report(report: AdaptationReport) -> None:
    """Print the error counts and F1 scores in `report`, before and after adaptation."""
    table = _create_table("", "Examples", "Errors before", "Errors after", "F1 before", "F1 after")
    comparisons = {"Validation verdicts": report.held_back, "General": report.general}
    for dataset_name, comparison in comparisons.items():
        summaries = comparison.before, comparison.after
        table.add_row(
            dataset_name,
            f"{comparison.rows:,}",
            *(f"{summary.errors:,}" for summary in summaries),
            *("-" if summary.f1 is None else f"{summary.f1:.3f}" for summary in summaries),
        )
    Console().print(table)


def print_throughput(measurements: Mapping[str, object]) -> None:
    """Print `measurements`, the JSON object of `bench`, with a label for each key."""
    table = Table.grid(padding=(0, 2))
    for key, (label, format_string) in _THROUGHPUT_ROWS.items():
        if key in measurements:
            table.add_row(label, Text(format_string.format(measurements[key])))
    Console().print(table)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print `title`, followed by a table of `header` and `rows`."""
    table = _create_table(*header)
    for row in rows:
        table.add_row(*(Text(sanitize_text(cell), overflow="fold") for cell in row))
    Console().print(Text(sanitize_text(title), style="bold"), table)


def _create_table(*headers: str) -> Table:
    return Table(*headers, box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _to_plain_text(text: str) -> Text:
    return Text(sanitize_text(text))


def _format_flag(flag: Flag) -> list[Text]:
    return [
        _to_plain_text(flag.text),
        _to_plain_text(_format_sense(flag) if flag.flagged else "literal"),
        Text(f"{flag.score:.2f}"),
        _highlight_term(flag.context, flag.text, "bold red" if flag.flagged else "underline"),
    ]


def _format_sense(prediction: Flag | Suggestion) -> str:
    return ": ".join(filter(None, [prediction.category, prediction.meaning]))


def _format_intervals(metrics: MetricsWithIntervals) -> Iterator[str]:
    for name in ("precision", "recall", "f1"):
        bounds = metrics.intervals.get(name)
        yield f"{getattr(metrics, name):.3f} ({bounds[0]:.2f}-{bounds[1]:.2f})" if bounds else "-"


def _format_secondary_metrics(metrics: SystemMetrics) -> dict[str, str]:
    rows = [
        ("F1, unseen terms", metrics.f1_unseen, 3),
        ("Meaning accuracy", metrics.meaning_accuracy, 3),
        ("Calibration error", metrics.calibration_error, 3),
        ("Flagged per 1,000 background posts", metrics.background_flags_per_1000, 1),
    ]
    return {name: f"{value:.{digits}f}" for name, value, digits in rows if value is not None}


def _highlight_term(context: str, term: str, style: str) -> Text:
    text = _to_plain_text(context)
    text.highlight_regex(rf"(?i)(?<!\w){re.escape(sanitize_text(term))}(?!\w)", style)
    return text
