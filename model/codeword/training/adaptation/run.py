"""Adapt a model to verdicts, and reject the result if it regresses."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import resolve_device
from codeword.io.atomic import validate_output_directory
from codeword.labels import Label
from codeword.progress import ProgressCallback, ignore_progress
from codeword.training.adaptation.comparison import Comparison
from codeword.training.adaptation.dataset import VerdictDataset
from codeword.training.adaptation.fine_tuner import FineTuner
from codeword.training.artifacts import publish_model
from codeword.training.data.replay_sampling import (
    extract_windows,
    lengthen_windows,
    load_shuffled_labels,
)
from codeword.training.replay import ReplayLoss
from codeword.training.trained_model import TrainedModel
from codeword.training.trainer import RunContext

_REPLAY_LABEL_COUNT = 1_500
_REGRESSION_LABEL_COUNT = 1_000
_MAX_F1_DROP = 0.02


class AdaptationReport(msgspec.Struct, frozen=True):
    """The result of `adapt`. The attribute names are the JSON keys of `codeword adapt`.

    Attributes:
        verdicts: The number of distinct verdicts.
        held_back: The comparison on the validation verdicts, for a model trained on the others.
        general: The comparison on synthetic posts that were not replayed, for the final model.
        new_terms: The terms that were added to the lexicon.
        worse: Whether `held_back` has more errors, or `general` lost over 0.02 F1.
        written: Whether the model directory was written.
    """

    verdicts: int
    held_back: Comparison
    general: Comparison
    new_terms: list[str]
    worse: bool
    written: bool


def adapt(
    verdict_files: Sequence[Path],
    output_directory: Path,
    model: Path | None = None,
    force: bool = False,
    device: Device = Device.AUTO,
    progress: ProgressCallback = ignore_progress,
) -> AdaptationReport:
    """Fine-tune `model` on `verdict_files`, and write the result unless it regresses.

    A rejected or failed run leaves no files.

    Args:
        verdict_files: Label files with at most 100,000 verdicts, on at least 8 posts. A later
            verdict overrides an earlier one on the same occurrence.
        output_directory: The model directory to create. It must be absent or empty.
        model: The directory of the base model, by default the bundled one.
        force: Whether to write the model even if it regresses.
        device: The device to train on.
        progress: Receives the current step's description, completed count and total count.

    Returns:
        The comparisons with the base model, and whether `output_directory` was written.

    Raises:
        InputError: `verdict_files`, `output_directory`, `model` or `device` is unusable.
    """
    validate_output_directory(output_directory)
    base_model = TrainedModel.from_directory(model or BUNDLED_MODEL_DIRECTORY)
    synthetic_labels = load_shuffled_labels()
    replay_labels = synthetic_labels[:_REPLAY_LABEL_COUNT]
    regression_labels = [
        label
        for label in synthetic_labels[-_REGRESSION_LABEL_COUNT:]
        if label.category in (None, *base_model.config.categories)
    ]
    dataset = VerdictDataset(verdict_files, base_model, replay_labels)
    training_labels, validation_labels = dataset.split_train_validation()

    progress("Scoring with the base model", 0, None)
    device, _ = resolve_device(device)
    base_detector = base_model.create_detector(dataset.evaluation_lexicon, device)
    replay_loss = ReplayLoss(base_model, lengthen_windows(extract_windows(replay_labels)), device)

    def compare_with_base(adapted_model: TrainedModel, labels: Sequence[Label]) -> Comparison:
        detector = adapted_model.create_detector(dataset.evaluation_lexicon, device)
        return Comparison.from_detectors(base_detector, detector, labels)

    output_directory = output_directory.resolve()
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", output_directory.name, output_directory.parent) as temp_dir:
        context = RunContext(device, progress, Path(temp_dir))
        fine_tuner = FineTuner(base_model, base_detector, dataset, replay_loss, context)
        validation_model = fine_tuner.create_model("Validation model", training_labels)
        validation = compare_with_base(validation_model, validation_labels)
        final_model = fine_tuner.create_model("Final model", dataset.labels)
        regression = compare_with_base(final_model, regression_labels)
        f1_drop = (regression.before.f1 or 0) - (regression.after.f1 or 0)
        is_worse = validation.after.errors > validation.before.errors or f1_drop > _MAX_F1_DROP
        if is_written := force or not is_worse:
            publish_model(final_model, output_directory)
    return AdaptationReport(
        len(dataset.labels), validation, regression, dataset.new_terms, is_worse, is_written
    )
