"""Limit forgetting by self-distillation, which needs none of the base model's training data."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import load_backend
from codeword.inference.tokenizer import WindowTokenizer
from codeword.matching.context_window import Window
from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.config import LITERAL_INDEX
from codeword.training.trained_model import TrainedModel

_MASKED_LOGIT = -1e4
_LOSS_WEIGHT = 1.8


class ReplayLoss:
    """Penalizes divergence from the predictions of `base_model` on `windows`."""

    def __init__(self, base_model: TrainedModel, windows: Sequence[Window], device: Device) -> None:
        directory, config = base_model
        inputs = WindowTokenizer(directory, config.tokens).encode(windows)
        self.inputs = inputs[np.argsort(inputs.lengths, kind="stable")]
        teacher = load_backend(directory, config, device)
        self._teacher_logits = torch.from_numpy(teacher.submit(self.inputs)())
        self._base_class_count = len(config.classes)
        # Uncalibrated probabilities saturate at 0 and 1, which hides drift that changes the score.
        self._slope = config.calibration.slope

    def compute_loss(
        self, network: ClozeClassifier, batch_size: int, rng: np.random.Generator
    ) -> Tensor:
        """Return the loss of `network` on up to `batch_size` similar-length inputs from `rng`.

        Classes that the base model lacks count as literal.
        """
        start = int(rng.integers(1 - batch_size, len(self.inputs)))
        batch = slice(max(0, start), start + batch_size)
        class_count = self._base_class_count
        logits = network.compute_logits(self.inputs[batch])
        logits = _merge_into_literal(logits, slice(class_count, None))[:, :class_count]
        targets = (self._slope * self._teacher_logits[batch]).to(logits.device).softmax(1)
        return _LOSS_WEIGHT * nn.functional.cross_entropy(self._slope * logits, targets)

    def merge_base_classes(self, logits: Tensor) -> Tensor:
        """Merge the base model's senses in `logits` into the literal class.

        The examples of a new category separate it from all else, the base categories included.
        """
        return _merge_into_literal(logits, slice(LITERAL_INDEX + 1, self._base_class_count))


def _merge_into_literal(logits: Tensor, classes: slice) -> Tensor:
    merged_logits = logits.clone()
    literal_logits = torch.cat([logits[:, LITERAL_INDEX, None], logits[:, classes]], 1)
    merged_logits[:, LITERAL_INDEX] = literal_logits.logsumexp(1)
    merged_logits[:, classes] = _MASKED_LOGIT
    return merged_logits
