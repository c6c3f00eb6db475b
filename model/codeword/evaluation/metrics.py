"""Binary classification metrics, bootstrap confidence intervals and calibration error."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import msgspec
import numpy as np

_RESAMPLE_COUNT = 1000
_CALIBRATION_BIN_COUNT = 10


def compute_ratio(numerator: float, denominator: float) -> float | None:
    """Return `numerator / denominator` to four decimals, or None if `denominator` is 0."""
    return round(numerator / denominator, 4) if denominator else None


class BinaryMetrics(msgspec.Struct, frozen=True):
    """Precision, recall and F1. A metric is None where it is undefined."""

    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def from_predictions(cls, targets: Iterable[bool], predictions: Iterable[bool]) -> Self:
        """Compute the metrics of `predictions` against the ground truth in `targets`."""
        counts = Counter(zip(targets, predictions, strict=True))
        return cls.from_counts(counts[True, True], counts[True, False], counts[False, True])

    @classmethod
    def from_counts(cls, true_positives: int, false_negatives: int, false_positives: int) -> Self:
        """Compute the metrics from `true_positives`, `false_negatives` and `false_positives`."""
        return cls(
            precision=compute_ratio(true_positives, true_positives + false_positives),
            recall=compute_ratio(true_positives, true_positives + false_negatives),
            f1=compute_ratio(
                2 * true_positives, 2 * true_positives + false_negatives + false_positives
            ),
        )


class MetricsWithIntervals(BinaryMetrics, frozen=True):
    """Binary metrics with bootstrap confidence intervals."""

    intervals: dict[str, tuple[float, float]]
    """The 95% confidence interval of each metric that is defined, by field name."""


def compute_metrics_with_intervals(
    targets: Sequence[bool], predictions: Sequence[bool], groups: Sequence[str]
) -> MetricsWithIntervals:
    """Compute the metrics of `predictions` against `targets`, bootstrapping over `groups`.

    Whole groups are resampled, since errors on the excerpts of one post are correlated.
    """
    counts_by_group = {group: [0, 0, 0] for group in groups}  # the arguments of `from_counts`
    for group, target, prediction in zip(groups, targets, predictions, strict=True):
        if target or prediction:
            counts_by_group[group][0 if target and prediction else 1 if target else 2] += 1
    resamples = [
        BinaryMetrics.from_counts(*counts)
        for counts in bootstrap_sums(list(counts_by_group.values()))
    ]
    intervals = {}
    for name in BinaryMetrics.__struct_fields__:
        values = [value for metrics in resamples if (value := getattr(metrics, name)) is not None]
        if values:
            intervals[name] = compute_confidence_interval(values)
    return MetricsWithIntervals(
        **msgspec.structs.asdict(BinaryMetrics.from_predictions(targets, predictions)),
        intervals=intervals,
    )


def bootstrap_sums(count_rows: Sequence[Sequence[int]]) -> list[list[int]]:
    """Return the column sums of each bootstrap resample of `count_rows`, with a fixed seed."""
    # Few rows are distinct, so a resample is a multinomial sample over the distinct rows.
    distinct_rows, frequencies = np.unique(count_rows, axis=0, return_counts=True)
    samples = np.random.default_rng(0).multinomial(
        len(count_rows), frequencies / len(count_rows), _RESAMPLE_COUNT
    )
    sums: list[list[int]] = (samples @ distinct_rows).tolist()
    return sums


def compute_confidence_interval(values: Sequence[float]) -> tuple[float, float]:
    """Return the 95% percentile interval of the bootstrap `values`."""
    lower, upper = np.percentile(values, [2.5, 97.5]).round(4).tolist()
    return lower, upper


def compute_calibration_error(targets: Sequence[bool], scores: Sequence[float]) -> float | None:
    """Return the expected calibration error of `scores` against `targets`, in equal-width bins."""
    bin_indices = np.minimum(
        np.multiply(scores, _CALIBRATION_BIN_COUNT).astype(int), _CALIBRATION_BIN_COUNT - 1
    )
    residual_sums = np.bincount(bin_indices, weights=np.subtract(scores, targets))
    return compute_ratio(float(np.abs(residual_sums).sum()), len(scores))
