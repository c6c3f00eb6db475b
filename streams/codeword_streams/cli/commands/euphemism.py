"""The `euphemism` commands, which apply EUREKA to a user's data."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec.structs import asdict
from typer import Argument

from codeword import Device, InputError, read_posts
from codeword.research import Augmentation, Preset
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader, parse_text_arguments
from codeword_streams.cli.commands import experiments
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_training_progress

if TYPE_CHECKING:
    from codeword.research.detection import EuphemismPrediction

_CLASS_NAMES = {True: "euphemism", False: "literal"}

PassagesArgument = Annotated[
    Path,
    Argument(
        metavar="LABELS",
        description="A table of `utterance`, with one <marked> phrase, and `label`.",
    ),
]
OutputFileOption = Annotated[
    Path,
    declare_option(
        "--out", metavar="FILE", description="The output CSV file, which must not exist."
    ),
]


def train_euphemism_detector(
    labels_path: PassagesArgument,
    output_directory: Annotated[
        Path,
        declare_option(
            "--out", metavar="DIR", description="The detector's directory: absent or empty."
        ),
    ],
    system: Annotated[
        str, declare_option("--system", metavar="NAME", description="The EUREKA system to train.")
    ] = "ensemble",
    review_path: Annotated[
        Path | None,
        declare_option(
            "--review", metavar="FILE", description="The output of `clean`, with corrected labels."
        ),
    ] = None,
    corpus_paths: experiments.CorporaOption = None,
    senses_path: experiments.SensesOption = None,
    dev_path: Annotated[
        Path | None,
        declare_option(
            "--dev",
            metavar="FILE",
            description="Labels on which the paper preset selects the best epoch.",
        ),
    ] = None,
    preset: experiments.PresetOption = Preset.AUTO,
    encoder: experiments.EncoderOption = None,
    epoch_count: experiments.EpochCountOption = None,
    learning_rate: experiments.LearningRateOption = None,
    seed: experiments.SeedOption = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Train a euphemism detector and write its directory. Resumes if interrupted."""
    with show_training_progress() as progress:
        from codeword.research import detection

        defaults, device = preset.select_config(detection.BUDGET, detection.PAPER, device)
        detection_config = options.apply_overrides(
            defaults,
            encoder=encoder,
            epoch_count=epoch_count,
            learning_rate=learning_rate,
            seed=seed,
        )
        dataset = detection.DetectionDataset(
            labels_path, progress, review_path, tuple(corpus_paths or ()), senses_path
        )
        dev_passages = detection.read_passages(dev_path) if dev_path else []
        detection.train_detector(
            dataset, system, dev_passages, detection_config, output_directory, device
        )
    print_stderr(f"Wrote {output_directory}.")


def classify_phrases(
    detector_directory: Annotated[
        Path, Argument(metavar="DIR", description="The output directory of `euphemism train`.")
    ],
    texts: Annotated[
        list[str] | None,
        Argument(
            metavar="TEXT...",
            description="Texts with one marked phrase: 'He <passed away> in May.'",
        ),
    ] = None,
    posts_path: Annotated[
        Path | None,
        declare_option(
            "--file", metavar="FILE", description="Posts with one marked phrase, instead of TEXT."
        ),
    ] = None,
    device: options.DeviceOption = Device.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Classify marked phrases as euphemistic or literal. Prints a table, or JSONL when piped."""
    if bool(texts) == bool(posts_path):
        raise InputError(f"pass either TEXT or --file, got {'both' if texts else 'neither'}")
    with show_training_progress():
        from codeword.research import detection

        detector = detection.EuphemismDetector.load(detector_directory, device)
    posts = read_posts(posts_path) if posts_path else parse_text_arguments(texts or ())
    batch_reader = PrefetchingBatchReader(posts)
    for batch in batch_reader:
        post_ids, windows = [], []
        for post in batch:
            try:
                windows.append(detection.parse_marked_phrase(post.text))
                post_ids.append(post.id)
            except InputError as error:
                batch_reader.report_rejection(f"{post.id}: {error}")
        _print_predictions(post_ids, detector.classify_windows(windows))
    batch_reader.exit_if_any_rejected()


def _print_predictions(post_ids: Sequence[str], predictions: Sequence[EuphemismPrediction]) -> None:
    pairs = zip(post_ids, predictions, strict=True)
    if not sys.stdout.isatty():
        records = ({"id": post_id} | asdict(prediction) for post_id, prediction in pairs)
        write_lines(map(msgspec.json.encode, records))
    elif post_ids:
        from codeword_streams.cli.tables import print_table

        rows = [
            [post_id, result.phrase, _CLASS_NAMES[result.euphemistic], f"{result.score:.2f}"]
            for post_id, result in pairs
        ]
        print_table("", ["Post", "Phrase", "Prediction", "Score"], rows)


def list_suspect_labels(
    labels_path: PassagesArgument,
    output_path: OutputFileOption,
    senses_path: experiments.SensesOption = None,
    encoder: experiments.EncoderOption = None,
    config_path: options.ConfigOption = None,
) -> None:
    """List possibly mislabeled rows. Correct `label_new`, and pass the file to `train --review`."""
    _validate_output_file(output_path)
    with show_training_progress() as progress:
        from codeword.research import detection

        dataset = detection.DetectionDataset(labels_path, progress, senses_file=senses_path)
        passages = options.apply_overrides(dataset, sentence_encoder=encoder).find_suspect_labels()
        detection.write_passages(output_path, passages, for_review=True)
    print_stderr(f"Wrote {len(passages):,} rows to {output_path}.")


def augment_labels(
    labels_path: PassagesArgument,
    corpus_paths: Annotated[
        list[Path], Argument(metavar="POSTS...", description="Unlabeled posts.")
    ],
    output_path: OutputFileOption,
    method: Annotated[
        Augmentation,
        declare_option(
            "--by", description="Label by embedding similarity or by sense substitution."
        ),
    ] = Augmentation.SENSE,
    senses_path: experiments.SensesOption = None,
    encoder: experiments.EncoderOption = None,
    config_path: options.ConfigOption = None,
) -> None:
    """Generate additional labeled rows from POSTS for the terms in LABELS."""
    _validate_output_file(output_path)
    with show_training_progress() as progress:
        from codeword.research import detection

        dataset = detection.DetectionDataset(
            labels_path, progress, corpora=tuple(corpus_paths), senses_file=senses_path
        )
        dataset = options.apply_overrides(dataset, sentence_encoder=encoder)
        passages = dataset.get_augmented_passages(method)
        detection.write_passages(output_path, passages)
    print_stderr(f"Wrote {len(passages):,} rows to {output_path}.")


def _validate_output_file(output_path: Path) -> None:
    """Raise `InputError` if `output_path` exists, since it may contain a reviewer's verdicts."""
    if output_path.exists():
        raise InputError(f"output file {output_path} already exists; pass a new path to --out")
