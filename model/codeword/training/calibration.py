"""Calibrate the classifier's scores, and select a threshold for each category."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from codeword.detector import Detector
from codeword.evaluation.metrics import BinaryMetrics
from codeword.inference.postprocessing import Postprocessor, Prediction, to_log_odds
from codeword.lexicon import Sense
from codeword.models.config import LITERAL_INDEX, Calibration, ModelConfig
from codeword.results import Flag
from codeword.training.data.dataset import TrainingDataset
from codeword.training.fine_tuning import ClassifierTask

log = logging.getLogger(__name__)

_CANDIDATE_THRESHOLDS = [percent / 100 for percent in range(50, 100, 5)]
# The weight of the flag rate on background posts, relative to the validation error rate.
_BACKGROUND_FLAG_COST = 2


def calibrate_model(
    task: ClassifierTask, dataset: TrainingDataset, model_directory: Path
) -> tuple[ModelConfig, BinaryMetrics]:
    """Return the config of `task` calibrated on `dataset`, and the validation metrics under it.

    A model that extends a base model keeps that model's calibration and thresholds. The tokenizer
    is read from `model_directory`.
    """
    config, categories = task.config, dataset.taxonomy.categories
    is_coded = [example.sense is not None for example in dataset.splits.validation]
    probabilities = task.predict_probabilities(dataset.splits.validation)
    if not task.extends_base_model:
        calibration = _fit_platt_scaling(1 - probabilities[:, LITERAL_INDEX], is_coded)
        config = replace(config, calibration=calibration)
    postprocessor = Postprocessor(config)
    senses = frozenset(Sense(category, None) for category in categories)
    class_weights = postprocessor.get_class_weights([senses] * len(probabilities))
    scores = postprocessor.compute_coded_scores(probabilities, class_weights)
    predictions = postprocessor.build_predictions(probabilities, class_weights, scores)

    detector = Detector(model_directory, config, task.backend, dataset.lexicon)
    background_flags = detector.scan(dataset.background_texts)
    thresholds = config.thresholds | {
        category: _select_threshold(category, predictions, background_flags)
        for category in categories
    }
    log.info(
        "thresholds selected: thresholds=%s background_post_count=%d flagged_post_count=%d",
        thresholds,
        len(background_flags),
        sum(any(f.score >= thresholds[f.category] for f in flags) for flags in background_flags),
    )
    is_flagged = (prediction.score >= thresholds[prediction.category] for prediction in predictions)
    metrics = BinaryMetrics.from_predictions(is_coded, is_flagged)
    return replace(config, thresholds=thresholds), metrics


def _fit_platt_scaling(probabilities: NDArray[np.float64], is_coded: Sequence[bool]) -> Calibration:
    # The classes are balanced so that a score does not depend on the fraction of coded labels.
    regression = LogisticRegression(class_weight="balanced")
    regression.fit(to_log_odds(probabilities)[:, None], is_coded)
    slope, intercept = float(regression.coef_[0, 0]), float(regression.intercept_[0])
    return Calibration(round(slope, 4), round(intercept, 4))


def _select_threshold(
    category: str, predictions: Sequence[Prediction], background_flags: Sequence[Sequence[Flag]]
) -> float:
    """Minimize the errors in the validation `predictions` plus the flagged background posts."""
    scores = np.array(
        [prediction.score for prediction in predictions if prediction.category == category]
    )
    max_post_scores = np.array(
        [
            max((flag.score for flag in flags if flag.category == category), default=0)
            for flags in background_flags
        ]
    )

    def compute_cost(threshold: float) -> float:
        # Errors are expected values under the calibrated scores: observed counts are too noisy.
        error_rate = np.where(scores >= threshold, 1 - scores, scores).sum() / len(predictions)
        flagged_count = (max_post_scores >= threshold).sum()
        post_count = max(len(max_post_scores), 1)
        return float(error_rate + _BACKGROUND_FLAG_COST * flagged_count / post_count)

    return min(_CANDIDATE_THRESHOLDS, key=compute_cost)
