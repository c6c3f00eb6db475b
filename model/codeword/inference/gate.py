"""The gate: a small first-stage model that classifies the easy candidates without the encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from codeword.inference.backends.base import Logits
from codeword.inference.backends.onnx import create_session
from codeword.inference.postprocessing import Scores, to_log_odds
from codeword.models.config import GATE_GRAPH_FILE, GateConfig, ModelConfig
from codeword.models.token_batch import TokenBatch

_MICRO_BATCH_SIZE = 32
_MIN_TOP_SENSE_FRACTION = 0.7


class Gate:
    """Runs the gate's ONNX graph on one CPU thread."""

    def __init__(self, model_directory: Path, config: ModelConfig) -> None:
        self._session = create_session(model_directory / GATE_GRAPH_FILE, thread_count=1)
        self._width = config.tokens.width
        self._class_count = len(config.classes)
        self.output_count: int = self._session.get_outputs()[0].shape[1]
        """The number of classes that it predicts. Those of a category added later follow them."""

    def compute_logits(self, batch: TokenBatch) -> Logits:
        """Return the logits of `batch`, with -inf for the classes from `output_count` on."""
        logits = np.full((len(batch), self._class_count), -np.inf, np.float32)
        for start in range(0, len(batch), _MICRO_BATCH_SIZE):
            row_slice = slice(start, start + _MICRO_BATCH_SIZE)
            # Always padded to the full width, so that a row's rounding is independent of its batch.
            [logits[row_slice, : self.output_count]] = self._session.run(
                None, batch[row_slice].to_model_inputs(self._width)
            )
        return logits


class GateRouter:
    """Selects the gate predictions that are too uncertain to use, and so need the encoder."""

    def __init__(
        self, config: GateConfig, threshold_pairs: Sequence[tuple[float, float]] = ()
    ) -> None:
        """Widen `config.band` by the log-odds shifts of `threshold_pairs`.

        Each pair is a model's threshold, at which the band was tuned, and the threshold in effect.
        """
        self._known_terms = frozenset(config.terms)
        shifts = [0, *(np.diff(to_log_odds(np.array(pair)))[0] for pair in threshold_pairs)]
        band = to_log_odds(np.array(config.band)) + np.array([min(shifts), max(shifts)])
        self._lower_bound, self._upper_bound = band

    def select_uncertain(self, keys: Sequence[str], scores: Scores) -> NDArray[np.bool_]:
        """Return a mask of the rows that need the encoder, from their term `keys` and `scores`.

        A row needs it if the gate was not trained on its term, if its score is inside the band, or
        if it is coded but no single sense dominates.
        """
        log_odds = to_log_odds(scores.coded)
        has_dominant_sense = scores.top_sense_fraction >= _MIN_TOP_SENSE_FRACTION
        is_coded = (log_odds > self._upper_bound) & has_dominant_sense
        is_known = np.fromiter(map(self._known_terms.__contains__, keys), np.bool_, len(keys))
        is_certain: NDArray[np.bool_] = is_known & (is_coded | (log_odds < self._lower_bound))
        return ~is_certain
