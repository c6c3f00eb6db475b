"""The `train`, `adapt` and `distil` commands, each of which writes a model directory."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument

from codeword import Device, InputError, get_lexicon_path
from codeword_streams.cli import options
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_training_progress


def train_model(
    meanings_path: Annotated[
        Path,
        declare_option(
            "--meanings",
            metavar="FILE",
            description="Table of categories, their meanings and plain names.",
        ),
    ],
    output_directory: options.OutputDirectoryOption,
    labels_path: Annotated[
        Path | None,
        Argument(
            metavar="[LABELS]",
            description="Labeled excerpts. If omitted, train on --corpus by distant supervision.",
        ),
    ] = None,
    new_category: Annotated[
        str | None,
        declare_option(
            "--new-category",
            metavar="NAME",
            description="Read --meanings as a word list of this category's plain names.",
        ),
    ] = None,
    base_model_directory: Annotated[
        Path | None,
        declare_option(
            "--add-to",
            metavar="DIR",
            description="Base model to add the categories to. Defaults to the bundled model if "
            "LABELS and --encoder are omitted.",
        ),
    ] = None,
    extra_label_paths: Annotated[
        list[Path] | None,
        declare_option(
            "--more-labels",
            repeatable=True,
            metavar="FILE",
            description="Additional training labels, never used for validation. Repeatable.",
        ),
    ] = None,
    span_annotation_paths: Annotated[
        list[Path] | None,
        declare_option(
            "--marks",
            repeatable=True,
            metavar="FILE",
            description="Labels that refer to spans in the corpora. Repeatable.",
        ),
    ] = None,
    corpus_paths: Annotated[
        list[Path] | None,
        declare_option(
            "--corpus",
            repeatable=True,
            metavar="FILE",
            description="Posts from forums about the categories. Repeatable.",
        ),
    ] = None,
    background_paths: Annotated[
        list[Path] | None,
        declare_option(
            "--background",
            repeatable=True,
            metavar="FILE",
            description="Posts from forums unrelated to the categories. Repeatable.",
        ),
    ] = None,
    lexicon_path: Annotated[
        Path | None,
        declare_option(
            "--lexicon", metavar="FILE", description="Lexicon of the categories to train."
        ),
    ] = None,
    excluded_term_paths: Annotated[
        list[Path] | None,
        declare_option(
            "--leave-out-terms",
            repeatable=True,
            metavar="FILE",
            description="File of terms whose labels are excluded. Repeatable.",
        ),
    ] = None,
    excluded_sources: Annotated[
        list[str] | None,
        declare_option(
            "--leave-out-source",
            repeatable=True,
            metavar="NAME",
            description="Source (forum) whose text is excluded. Repeatable.",
        ),
    ] = None,
    encoder_name: Annotated[
        str | None,
        declare_option(
            "--encoder",
            metavar="NAME",
            description="Name or directory of a pretrained BERT-type encoder to start from. "
            "Defaults to MiniLM-L6 if LABELS is passed.",
        ),
    ] = None,
    epoch_count: Annotated[
        int | None, declare_option("--epochs", ge=1, description="Number of training epochs.")
    ] = None,
    distant_example_count: Annotated[
        int | None,
        declare_option(
            "--rows",
            ge=100,
            le=1_000_000,
            description="Number of examples to sample if LABELS is omitted. Defaults to 8,000.",
        ),
    ] = None,
    seed: Annotated[int | None, declare_option("--seed", description="Random seed.")] = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Train a model and write it to a directory. Repeat the command to resume a stopped run."""
    if base_model_directory and encoder_name:
        raise InputError("--add-to and --encoder are mutually exclusive")
    if not (labels_path or corpus_paths):
        raise InputError("no training data: pass LABELS, or --corpus to train without labels")
    if not (base_model_directory or labels_path or encoder_name):
        base_model_directory = get_lexicon_path().parent  # the bundled model
    with show_training_progress() as on_progress:
        from codeword import training

        training_config = training.TrainingConfig(
            labels=labels_path,
            meanings=meanings_path,
            category=new_category,
            base_model=base_model_directory,
            extra_labels=tuple(extra_label_paths or ()),
            span_annotations=tuple(span_annotation_paths or ()),
            excluded_term_files=tuple(excluded_term_paths or ()),
            excluded_sources=tuple(excluded_sources or ()),
            corpora=tuple(corpus_paths or ()),
            background=tuple(background_paths or ()),
        )
        training_config = options.apply_overrides(
            training_config,
            lexicon=lexicon_path,
            encoder=encoder_name,
            epochs=epoch_count,
            seed=seed,
            distant_example_count=distant_example_count,
        )
        metrics = training.train_model(training_config, output_directory, device, on_progress)
    validation_data = "labels" if labels_path else "distantly supervised examples"
    print_stderr(f"Wrote {output_directory}. F1 on held-out {validation_data}: {metrics.f1}.")


def adapt_model(
    verdict_paths: Annotated[
        list[Path],
        Argument(
            metavar="VERDICTS...", description="Verdicts from the review page, or any label files."
        ),
    ],
    output_directory: options.OutputDirectoryOption,
    model_directory: options.ModelOption = None,
    force: Annotated[
        bool, declare_option("--force", description="Write the model even if it is worse.")
    ] = False,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Fine-tune a model on verdicts, and write it to a new directory unless it is worse."""
    with show_training_progress() as on_progress:
        from codeword import training

        report = training.adapt(
            verdict_paths, output_directory, model_directory, force, device, on_progress
        )
    if sys.stdout.isatty():
        from codeword_streams.cli.tables import print_adaptation_report

        print_adaptation_report(report)
    else:
        write_lines([msgspec.json.encode(report)])
    if not report.written:
        raise InputError(
            "the adapted model is worse, so it was not written; pass --force to write it"
        )
    print_stderr(
        f"Wrote {output_directory}. Terms added to its lexicon: {len(report.new_terms):,}."
    )


def distill_model(
    corpus_paths: Annotated[
        list[Path],
        Argument(
            metavar="POSTS...", description="Unlabeled posts representative of those you will scan."
        ),
    ],
    output_directory: options.OutputDirectoryOption,
    model_directory: options.ModelOption = None,
    lexicon_path: options.LexiconOption = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Copy a model with a new gate, distilled for high throughput on your posts and terms."""
    with show_training_progress() as on_progress:
        from codeword import training

        training.distill_model(
            corpus_paths, output_directory, model_directory, lexicon_path, device, on_progress
        )
    print_stderr(f"Wrote {output_directory}.")
