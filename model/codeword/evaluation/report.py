"""The result types of an evaluation. `codeword eval` prints them as JSON."""

import msgspec

from codeword.evaluation.metrics import MetricsWithIntervals


class SystemMetrics(MetricsWithIntervals, frozen=True, kw_only=True):
    """The metrics of the detector or of the keyword baseline, overall and by category."""

    categories: dict[str, MetricsWithIntervals]
    f1_unseen: float | None
    """F1 on the terms that had no labeled example in training."""
    background_flags_per_1000: float | None = msgspec.field(name="everyday_per_1000")
    """The number of flagged posts per 1,000 background posts."""
    meaning_accuracy: float | None = None
    calibration_error: float | None = None


class CurvePoint(msgspec.Struct, frozen=True):
    """One point of a precision-recall curve."""

    threshold: float
    precision: float
    recall: float


class Misclassification(msgspec.Struct, frozen=True):
    """A false positive or a false negative."""

    coded: bool
    """The ground-truth label."""
    score: float | None
    """None if no term matched the labeled span."""
    text: str
    context: str


class EvaluationReport(msgspec.Struct, frozen=True):
    """The return value of `evaluate_detector`."""

    model: str
    lexicon: str
    thresholds: dict[str, float]
    label_count: int = msgspec.field(name="labels")
    unmatched_coded_count: int = msgspec.field(name="coded_not_spotted")
    """The number of coded labels whose span matched no term."""
    background_post_count: int = msgspec.field(name="everyday_posts")
    codeword: SystemMetrics
    keyword_list: SystemMetrics
    """The baseline, which flags every occurrence of a term."""
    worst_errors: list[Misclassification]
    curve: list[CurvePoint]
