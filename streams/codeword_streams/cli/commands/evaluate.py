"""The `eval model` command: evaluate a detector on labeled excerpts."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument

from codeword import InputError, read_posts
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader
from codeword_streams.cli.detector_options import DetectorOptions, add_detector_options
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_progress


@add_detector_options
def evaluate_model(
    detector_options: DetectorOptions,
    labels_path: Annotated[
        Path,
        Argument(
            metavar="LABELS", description="JSONL or CSV of excerpts, each with one labeled term."
        ),
    ],
    background_path: Annotated[
        Path | None,
        declare_option(
            "--everyday",
            metavar="FILE",
            description="Background posts without code words, to count false positives on.",
        ),
    ] = None,
    plot_path: Annotated[
        Path | None,
        declare_option(
            "--plot", metavar="FILE", description="Write the precision-recall curve as SVG."
        ),
    ] = None,
    max_errors: Annotated[
        int,
        declare_option(
            "--worst", ge=0, description="Maximum number of errors to list, worst first."
        ),
    ] = 10,
    config_path: options.ConfigOption = None,
) -> None:
    """Evaluate a model against a keyword baseline. Prints a table, or JSON when piped."""
    from codeword import evaluation

    detector = detector_options.load_detector()
    if plot_path and plot_path.suffix.lower() != ".svg":
        raise InputError(f"--plot must end in .svg, got {plot_path}")
    labels = evaluation.read_labels(labels_path)
    batch_reader = PrefetchingBatchReader(read_posts(background_path) if background_path else ())
    with show_progress() as on_progress:
        report = evaluation.evaluate_detector(
            detector, labels, batch_reader.iter_texts(), on_progress, max_errors
        )
    if sys.stdout.isatty():
        from codeword_streams.cli.tables import print_evaluation_report

        print_evaluation_report(report)
    else:
        write_lines([msgspec.json.encode(report)])
    if plot_path:
        plot_path.write_text(evaluation.render_precision_recall_svg(report), "utf-8")
    batch_reader.exit_if_any_rejected()
