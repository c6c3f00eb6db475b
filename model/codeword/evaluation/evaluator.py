"""Evaluate a detector against a baseline that flags every occurrence of a lexicon term."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched

import msgspec
import numpy as np

from codeword.detector import Detector
from codeword.evaluation.metrics import (
    BinaryMetrics,
    compute_calibration_error,
    compute_metrics_with_intervals,
    compute_ratio,
)
from codeword.evaluation.report import (
    CurvePoint,
    EvaluationReport,
    Misclassification,
    SystemMetrics,
)
from codeword.labels import Label
from codeword.matching.matcher import to_term_key
from codeword.names import resolve_name
from codeword.progress import ProgressCallback, ignore_progress
from codeword.results import Flag, extract_excerpt

_TEXT_BATCH_SIZE = 256
_CURVE_THRESHOLDS = [percent / 100 for percent in range(1, 100)]


def evaluate_detector(
    detector: Detector,
    labels: Sequence[Label],
    background_texts: Iterable[str] = (),
    progress: ProgressCallback = ignore_progress,
    max_error_count: int = 10,
) -> EvaluationReport:
    """Evaluate `detector` on `labels`, and measure its flag rate on `background_texts`.

    The whole pipeline runs, so a labeled span that matches no term counts as not flagged. The
    report lists the `max_error_count` most confident errors.
    """
    for category in {label.category or "" for label in labels if label.coded}:
        resolve_name(category, detector.categories, "category in the labels")
    predictions = predict_labeled_spans(detector, labels, progress)

    post_count = matched_post_count = flagged_post_count = 0
    for flags in scan_including_literal(
        detector, background_texts, lambda count: progress("Background posts", count, None)
    ):
        post_count += 1
        matched_post_count += bool(flags)
        flagged_post_count += any(flag.flagged for flag in flags)

    def get_term_categories(flag: Flag) -> set[str]:
        return {sense.category for sense in detector.lexicon.entries[to_term_key(flag.term)].senses}

    model_categories = [{flag.category} if flag and flag.flagged else set() for flag in predictions]
    baseline_categories = [get_term_categories(flag) if flag else set() for flag in predictions]
    pairs = list(zip(labels, predictions, strict=True))
    is_meaning_correct = [
        flag.meaning == label.meaning
        for label, flag in pairs
        if flag and flag.flagged and label.meaning
    ]
    targets = [label.coded for label in labels]
    scores = [flag.score if flag else 0 for flag in predictions]
    return EvaluationReport(
        model=detector.model_version,
        lexicon=detector.lexicon.fingerprint,
        thresholds=detector.thresholds,
        label_count=len(labels),
        unmatched_coded_count=sum(label.coded and not flag for label, flag in pairs),
        background_post_count=post_count,
        codeword=msgspec.structs.replace(
            _compute_system_metrics(
                labels, model_categories, compute_ratio(1000 * flagged_post_count, post_count)
            ),
            meaning_accuracy=compute_ratio(sum(is_meaning_correct), len(is_meaning_correct)),
            calibration_error=compute_calibration_error(targets, scores),
        ),
        keyword_list=_compute_system_metrics(
            labels, baseline_categories, compute_ratio(1000 * matched_post_count, post_count)
        ),
        worst_errors=_select_worst_errors(pairs, max_error_count),
        curve=list(_compute_precision_recall_curve(targets, scores)),
    )


def predict_labeled_spans(
    detector: Detector, labels: Sequence[Label], progress: ProgressCallback = ignore_progress
) -> list[Flag | None]:
    """Return the flag that `detector` gives the span of each of `labels`, literal or not.

    The item is None where no term matches the span.
    """
    texts = (label.text for label in labels)
    flags_by_text = scan_including_literal(
        detector, texts, lambda count: progress("Labels", count, len(labels))
    )
    return list(map(_find_overlapping_flag, labels, flags_by_text))


def scan_including_literal(
    detector: Detector, texts: Iterable[str], on_progress: Callable[[int], None]
) -> Iterator[list[Flag]]:
    """Yield the flags of `detector` for each of `texts`, including those below the threshold.

    `on_progress` is called after each batch, with the number of texts scanned so far.
    """
    text_count = 0
    for batch in batched(texts, _TEXT_BATCH_SIZE):
        yield from detector.scan(batch, include_literal=True)
        text_count += len(batch)
        on_progress(text_count)


def _find_overlapping_flag(label: Label, flags: Sequence[Flag]) -> Flag | None:
    overlapping = (flag for flag in flags if flag.start < label.end and label.start < flag.end)
    return max(overlapping, key=lambda flag: (flag.flagged, flag.score), default=None)


def _compute_system_metrics(
    labels: Sequence[Label],
    predicted_categories: Sequence[set[str]],
    background_flags_per_1000: float | None,
) -> SystemMetrics:
    targets, groups = [label.coded for label in labels], [label.post_group for label in labels]
    predictions = list(map(bool, predicted_categories))
    unseen_indices = [index for index, label in enumerate(labels) if label.unseen]
    target_categories = [label.category if label.coded else None for label in labels]
    metrics_by_category = {
        category: compute_metrics_with_intervals(
            [target == category for target in target_categories],
            [category in predicted for predicted in predicted_categories],
            groups,
        )
        for category in sorted(set(filter(None, target_categories)).union(*predicted_categories))
    }
    return SystemMetrics(
        **msgspec.structs.asdict(compute_metrics_with_intervals(targets, predictions, groups)),
        categories=metrics_by_category,
        f1_unseen=BinaryMetrics.from_predictions(
            (targets[index] for index in unseen_indices),
            (predictions[index] for index in unseen_indices),
        ).f1,
        background_flags_per_1000=background_flags_per_1000,
    )


def _select_worst_errors(
    pairs: Sequence[tuple[Label, Flag | None]], max_count: int
) -> list[Misclassification]:
    errors = (
        Misclassification(
            label.coded,
            flag.score if flag else None,
            *extract_excerpt(label.text, label.start, label.end),
        )
        for label, flag in pairs
        if label.coded != bool(flag and flag.flagged)
    )
    # The model's errors rank above those of terms that are missing from the lexicon.
    return heapq.nlargest(
        max_count,
        errors,
        key=lambda error: 0 if error.score is None else abs(error.coded - error.score),
    )


def _compute_precision_recall_curve(
    targets: Sequence[bool], scores: Sequence[float]
) -> Iterator[CurvePoint]:
    for threshold in _CURVE_THRESHOLDS:
        predictions = np.greater_equal(scores, threshold).tolist()
        metrics = BinaryMetrics.from_predictions(targets, predictions)
        if metrics.precision is not None and metrics.recall is not None:
            yield CurvePoint(threshold, metrics.precision, metrics.recall)
