"""The two-stage classifier: the gate scores every window, and the encoder the uncertain ones."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from codeword.inference.backends.base import Backend
from codeword.inference.gate import Gate, GateRouter
from codeword.inference.postprocessing import Postprocessor, Prediction, softmax
from codeword.inference.tokenizer import WindowTokenizer
from codeword.lexicon import Lexicon
from codeword.matching.context_window import Window
from codeword.models.config import GateConfig, ModelConfig

# Describes a model without a gate: every term and every score needs the encoder.
_EMPTY_GATE_CONFIG = GateConfig(band=(0, 1), terms=[])


class CascadeOptions(NamedTuple):
    """The inputs of the cascade that can change without reloading the model."""

    lexicon: Lexicon
    router: GateRouter

    @classmethod
    def from_config(
        cls, config: ModelConfig, lexicon: Lexicon, thresholds: Mapping[str, float]
    ) -> Self:
        """Create the options for `lexicon`, adjusting the band in `config` to `thresholds`."""
        threshold_pairs = [
            (config.thresholds[category], threshold) for category, threshold in thresholds.items()
        ]
        return cls(lexicon, GateRouter(config.gate or _EMPTY_GATE_CONFIG, threshold_pairs))


class Cascade:
    """Turns context windows into predictions, running the encoder only where it is needed."""

    def __init__(self, model_directory: Path, config: ModelConfig, backend: Backend) -> None:
        self.encoded_count = 0
        self.tokenizer = WindowTokenizer(model_directory, config.tokens)
        self._gate = Gate(model_directory, config) if config.gate else None
        self._backend = backend
        self._postprocessor = Postprocessor(config)

    def submit(
        self, keys_by_window: Mapping[Window, str], options: CascadeOptions, min_score: float
    ) -> Callable[[], dict[Window, Prediction]]:
        """Start scoring `keys_by_window`, whose values are term keys in `options.lexicon`.

        The returned function waits for the encoder, and returns the predictions that score at least
        `min_score`.
        """
        windows, keys = list(keys_by_window), list(keys_by_window.values())
        senses = [options.lexicon.entries[key].senses for key in keys]
        class_weights = self._postprocessor.get_class_weights(senses)
        batch = self.tokenizer.encode(windows)
        if self._gate:
            probabilities = softmax(self._gate.compute_logits(batch))
            gate_scores = self._postprocessor.compute_scores(probabilities, class_weights)
            needs_encoder = options.router.select_uncertain(keys, gate_scores)
            needs_encoder |= class_weights[:, self._gate.output_count :].any(axis=1)
        else:
            probabilities = np.empty_like(class_weights)
            needs_encoder = np.ones(len(batch), np.bool_)
        encoder_batch = batch[needs_encoder]
        self.encoded_count += len(encoder_batch)
        wait_for_logits = self._backend.submit(encoder_batch) if len(encoder_batch) else None

        def wait_for_predictions() -> dict[Window, Prediction]:
            if wait_for_logits:
                probabilities[needs_encoder] = softmax(wait_for_logits())
            scores = self._postprocessor.compute_coded_scores(probabilities, class_weights)
            indices = np.flatnonzero(scores >= min_score)
            if not len(indices):  # the usual case for a single post
                return {}
            predictions = self._postprocessor.build_predictions(
                probabilities[indices], class_weights[indices], scores[indices]
            )
            return dict(zip((windows[index] for index in indices), predictions, strict=True))

        return wait_for_predictions
