"""Compare a base model with an adapted one."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from codeword.detector import Detector
from codeword.evaluation.evaluator import predict_labeled_spans
from codeword.evaluation.metrics import BinaryMetrics
from codeword.labels import Label


class ErrorSummary(msgspec.Struct, frozen=True):
    """The number of coded-versus-literal errors of one model, and its F1."""

    errors: int
    f1: float | None

    @classmethod
    def from_detector(cls, detector: Detector, labels: Sequence[Label]) -> Self:
        """Evaluate `detector` on `labels`."""
        is_coded = [label.coded for label in labels]
        flags = predict_labeled_spans(detector, labels)
        is_flagged = [bool(flag and flag.flagged) for flag in flags]
        error_count = int(np.not_equal(is_coded, is_flagged).sum())
        return cls(error_count, BinaryMetrics.from_predictions(is_coded, is_flagged).f1)


class Comparison(msgspec.Struct, frozen=True):
    """The errors of the base model (`before`) and an adapted model (`after`) on `rows` labels."""

    rows: int
    before: ErrorSummary
    after: ErrorSummary

    @classmethod
    def from_detectors(cls, before: Detector, after: Detector, labels: Sequence[Label]) -> Self:
        """Evaluate the detectors `before` and `after` on `labels`."""
        summaries = (ErrorSummary.from_detector(detector, labels) for detector in (before, after))
        return cls(len(labels), *summaries)
