"""Convert class probabilities to a calibrated score, a category and ranked meanings."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codeword.lexicon import Sense
from codeword.models.config import Calibration, ModelConfig
from codeword.results import MeaningScore

_SCORE_DECIMALS = 4
_TOP_MEANING_COUNT = 3
# A meaning that the lexicon lists for the term is outranked only by one this many times as likely.
_LISTED_MEANING_WEIGHT = 50.0
# If the top meaning has less than this fraction of its category's probability, `meaning` is None.
_MIN_MEANING_FRACTION = 1 / 3


class Prediction(NamedTuple):
    """The model's output for one context window, before a threshold is applied."""

    score: float
    category: str
    meaning: str | None
    meanings: tuple[MeaningScore, ...]


class Scores(NamedTuple):
    """The per-row statistics by which `GateRouter` routes."""

    coded: NDArray[np.float64]
    """The calibrated probability that the word is coded, in one of its term's categories."""
    top_sense_fraction: NDArray[np.float64]
    """The fraction of that probability that belongs to the most likely sense."""


def softmax(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    """Convert each row of `logits` to probabilities, in double precision."""
    exponentials = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    probabilities: NDArray[np.float64] = exponentials / exponentials.sum(axis=1, keepdims=True)
    return probabilities


def to_log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert `probabilities` to log-odds, clipping them so that 0 and 1 stay finite."""
    clipped = probabilities.clip(1e-9, 1 - 1e-9)
    return np.log(clipped / (1 - clipped))


def apply_calibration(
    probabilities: NDArray[np.float64], calibration: Calibration
) -> NDArray[np.float64]:
    """Apply the Platt scaling of `calibration` to `probabilities`."""
    return 1 / (1 + np.exp(-calibration.slope * to_log_odds(probabilities) - calibration.intercept))


class Postprocessor:
    """Combines class probabilities with the senses that the lexicon lists for each term."""

    def __init__(self, config: ModelConfig) -> None:
        self._calibration = config.calibration
        self._classes = config.classes
        self._get_term_weights = lru_cache(maxsize=4096)(self._compute_term_weights)
        self._class_indices_by_category = {
            category: [
                self._classes.index(Sense(category, meaning)) for meaning in (*meanings, None)
            ]
            for category, meanings in config.categories.items()
        }
        self._meanings_by_category = config.categories

    def get_class_weights(self, senses: Sequence[frozenset[Sense]]) -> NDArray[np.float64]:
        """Return a row of class weights for each term's set of `senses`. 0 excludes a class."""
        return np.array(list(map(self._get_term_weights, senses))).reshape(-1, len(self._classes))

    def compute_coded_scores(
        self, probabilities: NDArray[np.float64], class_weights: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Sum each row of `probabilities` where `class_weights` is positive, and calibrate it."""
        uncalibrated = (probabilities * (class_weights > 0)).sum(axis=1)
        return apply_calibration(uncalibrated, self._calibration).round(_SCORE_DECIMALS)

    def compute_scores(
        self, probabilities: NDArray[np.float64], class_weights: NDArray[np.float64]
    ) -> Scores:
        """Compute the input of `GateRouter` from the gate's `probabilities` and `class_weights`."""
        return Scores(
            self.compute_coded_scores(probabilities, class_weights),
            _compute_sense_fractions(probabilities, class_weights).max(axis=1),
        )

    def build_predictions(
        self,
        probabilities: NDArray[np.float64],
        class_weights: NDArray[np.float64],
        coded_scores: NDArray[np.float64],
    ) -> list[Prediction]:
        """Choose each row's category and meanings from `probabilities` and `class_weights`.

        A meaning's score is its fraction of the row's value in `coded_scores`.
        """
        fractions = _compute_sense_fractions(probabilities, class_weights)
        # `cumsum` adds in a fixed order. The order of `sum` over these columns varies by batch.
        category_totals = [
            fractions[:, class_indices].cumsum(axis=1)[:, -1]
            for class_indices in self._class_indices_by_category.values()
        ]
        top_categories = np.argmax(category_totals, axis=0)
        predictions: dict[int, Prediction] = {}
        for index, (category, class_indices) in enumerate(self._class_indices_by_category.items()):
            if not len(rows := np.flatnonzero(top_categories == index)):
                continue
            named_fractions = fractions[rows][:, class_indices[:-1]]
            unnamed_fraction = fractions[rows, class_indices[-1]]
            top_indices = (-named_fractions).argsort(axis=1, kind="stable")[:, :_TOP_MEANING_COUNT]
            top_fractions = np.take_along_axis(named_fractions, top_indices, axis=1)
            min_fraction = np.maximum(
                unnamed_fraction, _MIN_MEANING_FRACTION * category_totals[index][rows]
            )
            is_confident = named_fractions.max(axis=1, initial=0) >= min_fraction
            top_scores = (top_fractions * coded_scores[rows, None]).round(_SCORE_DECIMALS)
            top_names = np.array(self._meanings_by_category[category], object)[top_indices]
            arrays = rows, coded_scores[rows], is_confident, top_names, top_scores
            columns = (array.tolist() for array in arrays)
            for row, score, has_meaning, names, meaning_scores in zip(*columns, strict=True):
                meaning = names[0] if has_meaning else None
                meanings = tuple(map(MeaningScore, names, meaning_scores))
                predictions[row] = Prediction(score, category, meaning, meanings)
        return [predictions[row] for row in range(len(coded_scores))]

    def _compute_term_weights(self, senses: frozenset[Sense]) -> NDArray[np.float64]:
        weights = np.zeros(len(self._classes))
        for category, _ in senses:
            weights[self._class_indices_by_category[category]] = 1
        listed_indices = [self._classes.index(sense) for sense in senses if sense.meaning]
        weights[listed_indices] = _LISTED_MEANING_WEIGHT
        return weights


def _compute_sense_fractions(
    probabilities: NDArray[np.float64], class_weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Multiply `probabilities` by `class_weights`, and normalize each row to sum to 1."""
    weighted = (probabilities + 1e-12) * class_weights
    fractions: NDArray[np.float64] = weighted / weighted.sum(axis=1, keepdims=True)
    return fractions
