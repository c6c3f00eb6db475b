"""A binary classifier of marked phrases, and its training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, load_model, save_file, save_model
from torch import Tensor, nn

from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.io.atomic import write_atomically
from codeword.matching.context_window import Window
from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.detection.config import DetectionConfig, Variant
from codeword.research.detection.passages import Passage
from codeword.training.precision import create_autocast
from codeword.training.trainer import EpochData, RunContext

_NEIGHBOR_COUNT = 5
_KNN_WEIGHT = 0.3
_HEAD_FILENAME = "head.safetensors"
_BEST_EPOCH_PATTERN = "best-*.safetensors"  # the suffix excludes `.partial` files


class PhraseClassifierConfig(msgspec.Struct, frozen=True):
    """How a classifier embeds a window. The field names are keys of `euphemisms.json`."""

    pooling: Pooling
    context_tokens: int


class PhraseClassifier(nn.Module):
    """An encoder with a linear head, optionally interpolated with k nearest neighbors (kNN)."""

    def __init__(self, encoder: TextEncoder, config: PhraseClassifierConfig) -> None:
        super().__init__()
        self.encoder = encoder
        self.config = config
        self.head = nn.Linear(encoder.hidden_size, 2)
        self._knn_datastore: dict[str, Tensor] = {}
        """The unit-length `vectors` of the training passages and their `labels`, or empty."""

    @torch.no_grad()
    def predict_probabilities(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        """Return the probability that the phrase of each of `windows` is a euphemism."""
        embeddings = self._embed_windows(windows)
        probabilities = self.head(embeddings).softmax(1)[:, 1].cpu()
        if self._knn_datastore:
            vectors, labels = self._knn_datastore["vectors"], self._knn_datastore["labels"]
            similarities = embeddings.cpu() @ vectors.T
            neighbor_indices = similarities.topk(min(_NEIGHBOR_COUNT, len(vectors))).indices
            probabilities = probabilities.lerp(labels[neighbor_indices].mean(1), _KNN_WEIGHT)
        return np.asarray(probabilities)

    def build_knn_datastore(self, passages: Sequence[Passage]) -> None:
        """Store the embeddings and labels of `passages`, which enables kNN interpolation."""
        embeddings = self._embed_windows([passage.window for passage in passages]).cpu()
        labels = torch.tensor([float(passage.euphemistic) for passage in passages])
        self._knn_datastore = {"vectors": nn.functional.normalize(embeddings), "labels": labels}

    def _embed_windows(self, windows: Sequence[Window]) -> Tensor:
        sequences = self.encoder.tokenize_windows(windows, self.config.context_tokens)
        with create_autocast(Device(self.head.bias.device.type)):
            return self.encoder.embed_sequences(sequences, self.config.pooling)

    def save(self, directory: Path) -> None:
        """Write the encoder, the head and the kNN datastore to `directory`."""
        self.encoder.save(directory)
        save_file(self.head.state_dict() | self._knn_datastore, directory / _HEAD_FILENAME)

    @classmethod
    def load(cls, directory: Path, config: PhraseClassifierConfig) -> Self:
        """Load the classifier with `config` that `save` wrote to `directory`."""
        tensors = load_file(directory / _HEAD_FILENAME)
        classifier = cls(TextEncoder(str(directory)), config)
        classifier.head.load_state_dict({name: tensors.pop(name) for name in ("weight", "bias")})
        classifier._knn_datastore = tensors
        return classifier


def train_classifier(
    variant: Variant,
    passages: Sequence[Passage],
    dev_passages: Sequence[Passage],
    config: DetectionConfig,
    context: RunContext,
) -> PhraseClassifier:
    """Train `variant` on `passages`, resuming from any checkpoint in `context`.

    With `config.keep_best_epoch`, the loss on any `dev_passages` selects the returned weights.
    """
    euphemistic_count = sum(passage.euphemistic for passage in passages)
    if euphemistic_count in (0, len(passages)):
        raise InputError(
            "training requires both euphemistic and literal passages, got "
            f"{euphemistic_count} and {len(passages) - euphemistic_count}"
        )
    torch.manual_seed(config.seed)
    encoder = TextEncoder(config.encoder, config.dropout)
    encoder.freeze_layers(config.frozen_fraction)
    classifier = PhraseClassifier(
        encoder, PhraseClassifierConfig(variant.pooling, config.context_tokens)
    )
    windows = [passage.window for passage in passages]
    sequences = encoder.tokenize_windows(windows, config.context_tokens)
    labels = torch.tensor(
        [int(passage.euphemistic) for passage in passages], device=context.device.value
    )
    class_weights = 1 / labels.bincount() if config.balance_classes else None
    criterion = nn.CrossEntropyLoss(class_weights, label_smoothing=config.label_smoothing)

    def compute_loss(indices: NDArray[np.intp]) -> Tensor:
        logits = classifier.head(encoder(sequences[indices], variant.pooling))
        loss: Tensor = criterion(logits, labels[indices])
        return loss

    def on_epoch_end(epoch_number: int) -> None:
        if config.keep_best_epoch and dev_passages:
            _save_if_best(classifier, dev_passages, context.checkpoint_directory)

    config.create_trainer(classifier, context).fit(
        config.create_stage(encoder), EpochData(sequences.lengths, compute_loss), on_epoch_end
    )
    if best_path := min(context.checkpoint_directory.glob(_BEST_EPOCH_PATTERN), default=None):
        load_model(classifier, best_path)
    if variant.knn:
        classifier.build_knn_datastore(passages)
    return classifier


def _save_if_best(
    classifier: PhraseClassifier, dev_passages: Sequence[Passage], checkpoint_directory: Path
) -> None:
    """Save the weights of `classifier`, and keep only the file with the lowest dev loss.

    The zero-padded loss is in the filename, so the files sort by it and a resumed run can compare.
    """
    probabilities = classifier.predict_probabilities([passage.window for passage in dev_passages])
    labels = torch.tensor([float(passage.euphemistic) for passage in dev_passages])
    loss = nn.functional.binary_cross_entropy(torch.from_numpy(probabilities), labels)
    path = checkpoint_directory / _BEST_EPOCH_PATTERN.replace("*", f"{loss:012.8f}")
    with write_atomically(path) as partial_path:
        save_model(classifier, str(partial_path))
    for worse_path in sorted(checkpoint_directory.glob(_BEST_EPOCH_PATTERN))[1:]:
        worse_path.unlink()
