"""Reproduce EUREKA's results table, on a directory with the layout of its dataset."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from codeword.inference.backends.base import Device
from codeword.progress import ProgressCallback
from codeword.research.common.metrics import Estimate, compute_macro_f1
from codeword.research.common.plots import write_interval_plot
from codeword.research.common.result_cache import ResultCache
from codeword.research.common.tables import Table, write_results
from codeword.research.detection.classifier import train_classifier
from codeword.research.detection.config import (
    ENSEMBLE,
    ENSEMBLE_MEMBERS,
    ENSEMBLE_PUBLISHED_MACRO_F1,
    SYSTEMS,
    VARIANTS,
    DetectionConfig,
    build_member_configs,
)
from codeword.research.detection.dataset import DetectionDataset
from codeword.research.detection.detector import THRESHOLD, compute_ensemble_scores
from codeword.research.detection.passages import read_passages
from codeword.research.options import Augmentation
from codeword.training.trainer import RunContext

_AUGMENTATION_FILE_PATTERNS = {
    Augmentation.REPRESENTATION: "augmentation_representation*",
    Augmentation.SENSE: "augmentation_substitution*",
}


class DetectionMetrics(msgspec.Struct, frozen=True):
    """A system's macro-F1 on both splits and in the paper. The ensemble has no `training_count`."""

    dev: Estimate
    test: Estimate
    published: float
    training_count: int | None = msgspec.field(name="training_rows")


class DetectionReport(msgspec.Struct, frozen=True):
    """The content of `results.json`."""

    macro_f1: dict[str, DetectionMetrics]
    config: DetectionConfig = msgspec.field(name="settings")

    def build_tables(self) -> list[Table]:
        """Return the macro-F1 table, with one row per system."""
        header = ["System", "Training rows", "Dev", "Test", "Published"]
        return [
            Table(
                "Macro-F1, with 95% intervals",
                header,
                [
                    [system, metrics.training_count, metrics.dev, metrics.test, metrics.published]
                    for system, metrics in self.macro_f1.items()
                ],
            )
        ]


def load_dataset(directory: Path, progress: ProgressCallback, **fields: Any) -> DetectionDataset:
    """Return the dataset of EUREKA's files in `directory`, with its other `fields`."""
    augmentation_files = {
        method: path
        for method, pattern in _AUGMENTATION_FILE_PATTERNS.items()
        if (path := min(directory.glob(pattern), default=None))
    }
    return DetectionDataset(
        directory / "train_split.csv",
        progress,
        review_file=min(directory.glob("candidate_replacements.csv"), default=None),
        augmentation_files=augmentation_files,
        **fields,
    )


def run_experiment(
    dataset: DetectionDataset,
    systems: Sequence[str],
    config: DetectionConfig,
    output_directory: Path,
    device: Device,
) -> DetectionReport:
    """Evaluate `systems` with `config`, and write the report to `output_directory`.

    If `systems` is empty, evaluate every system whose augmentation `dataset` supports.
    """
    dev, test = (
        read_passages(dataset.labels_file.with_name(f"{split}_split.csv"))
        for split in ("dev", "test")
    )
    windows = [passage.window for passage in dev + test]
    systems = systems or [
        system
        for system in SYSTEMS
        if all(
            dataset.can_augment(method)
            for name in build_member_configs(system, config)
            if (method := VARIANTS[name].augmentation)
        )
    ]
    member_configs: dict[str, DetectionConfig] = {}
    for system in systems:
        member_configs |= build_member_configs(system, config)
    # Exclude the dev and test passages from training, to prevent leakage.
    held_out_windows = set(windows)
    training_sets = {
        name: [
            passage
            for passage in dataset.get_training_passages(VARIANTS[name])
            if passage.window not in held_out_windows
        ]
        for name in member_configs
    }
    result_cache = ResultCache(output_directory / "runs", device, dataset.progress)

    def get_probabilities(name: str) -> list[float]:
        arguments = VARIANTS[name], training_sets[name], dev, member_configs[name]

        def train_and_predict(context: RunContext) -> list[float]:
            classifier = train_classifier(*arguments, context)
            return list(map(float, classifier.predict_probabilities(windows)))

        dependencies = (arguments, windows)
        return result_cache.get_or_compute(name, dependencies, list[float], train_and_predict)

    def compute_metrics(
        scores: Sequence[float], published: float, training_count: int | None
    ) -> DetectionMetrics:
        predictions = [score > THRESHOLD for score in scores]
        dev_f1 = compute_macro_f1([passage.euphemistic for passage in dev], predictions[: len(dev)])
        test_f1 = compute_macro_f1(
            [passage.euphemistic for passage in test], predictions[len(dev) :]
        )
        return DetectionMetrics(dev_f1, test_f1, published, training_count)

    probabilities = {name: get_probabilities(name) for name in member_configs}
    metrics_by_system = {
        name: compute_metrics(scores, VARIANTS[name].published_macro_f1, len(training_sets[name]))
        for name, scores in probabilities.items()
    }
    if probabilities.keys() >= set(ENSEMBLE_MEMBERS):
        scores = compute_ensemble_scores([probabilities[name] for name in ENSEMBLE_MEMBERS])
        metrics_by_system[ENSEMBLE] = compute_metrics(scores, ENSEMBLE_PUBLISHED_MACRO_F1, None)
    report = DetectionReport(metrics_by_system, config)
    write_results(output_directory, report, report.build_tables())
    write_interval_plot(
        output_directory / "macro-f1.svg",
        "Macro-F1 on the test split",
        {system: (metrics.test, metrics.published) for system, metrics in report.macro_f1.items()},
    )
    return report
