"""Score the context windows of any one word with the encoder, bypassing the lexicon and gate."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from codeword.inference.backends.base import Backend
from codeword.inference.postprocessing import Postprocessor, softmax
from codeword.inference.tokenizer import WindowTokenizer
from codeword.lexicon import Sense
from codeword.matching.context_window import Window
from codeword.models.config import ModelConfig


class WindowScorer:
    """Runs the encoder on context windows, and aggregates its output over a word's occurrences."""

    def __init__(self, config: ModelConfig, tokenizer: WindowTokenizer, backend: Backend) -> None:
        self.tokenizer = tokenizer
        self._backend = backend
        self._postprocessor = Postprocessor(config)
        self._classes = config.classes

    def predict_probabilities(self, windows: Sequence[Window]) -> NDArray[np.float64]:
        """Return a row of class probabilities for each of `windows`."""
        return softmax(self._backend.submit(self.tokenizer.encode(windows))())

    def compute_coded_scores(
        self, probabilities: NDArray[np.float64], senses: frozenset[Sense]
    ) -> NDArray[np.float64]:
        """Return the coded score of each row of `probabilities`, in the categories of `senses`."""
        class_weights = self._postprocessor.get_class_weights([senses])
        return self._postprocessor.compute_coded_scores(probabilities, class_weights)

    def predict_pooled_sense(
        self,
        probabilities: NDArray[np.float64],
        senses: frozenset[Sense],
        log_priors: Mapping[Sense, float],
    ) -> Sense:
        """Return the most likely sense, in the categories of `senses`, for all rows together.

        `probabilities` is averaged over its rows, and `log_priors` is added to the logarithm.
        """
        priors = np.exp([log_priors.get(sense, 0) if sense else 0 for sense in self._classes])
        pooled = (probabilities.mean(axis=0) * priors)[None]
        class_weights = self._postprocessor.get_class_weights([senses])
        [prediction] = self._postprocessor.build_predictions(pooled, class_weights, np.ones(1))
        top_meaning = prediction.meanings[0].meaning if prediction.meanings else None
        return Sense(prediction.category, top_meaning)
