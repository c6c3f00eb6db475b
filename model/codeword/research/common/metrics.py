"""The papers' metrics, with bootstrap confidence intervals."""

from collections.abc import Callable, Sequence
from operator import truediv
from statistics import fmean
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from codeword.evaluation.metrics import bootstrap_sums, compute_confidence_interval


class Estimate(msgspec.Struct, frozen=True):
    """A metric's value and its 95% bootstrap confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def from_counts(cls, counts: Sequence[Sequence[int]], metric: Callable[..., float]) -> Self:
        """Apply `metric` to the column sums of `counts`, which has one row per example."""
        resampled_values = [metric(*sums) for sums in bootstrap_sums(counts)]
        return cls(
            round(metric(*np.sum(counts, axis=0).tolist()), 4),
            *compute_confidence_interval(resampled_values),
        )


def compute_macro_f1(labels: Sequence[bool], predictions: Sequence[bool]) -> Estimate:
    """Compute the F1 of `predictions` against `labels`, averaged over the classes that occur."""

    def average_f1(true_positives: int, true_negatives: int, errors: int) -> float:
        correct_counts = [count for count in (true_positives, true_negatives) if count or errors]
        return fmean(2 * count / (2 * count + errors) for count in correct_counts)

    counts = [
        (label and prediction, not (label or prediction), label != prediction)
        for label, prediction in zip(labels, predictions, strict=True)
    ]
    return Estimate.from_counts(counts, average_f1)


def compute_top_k_accuracy(
    k: int, scores: NDArray[np.floating], is_correct: NDArray[np.bool_]
) -> Estimate:
    """Compute the fraction of rows whose `k` highest `scores` include an `is_correct` column."""
    top_indices = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    hits = np.take_along_axis(is_correct, top_indices, axis=1).any(axis=1)
    return Estimate.from_counts([(hit, 1) for hit in hits.tolist()], truediv)
