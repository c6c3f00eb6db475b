"""A linear cloze model, trained on the corpus: the probability that a known term fits a context.

The word itself is not a feature, so a benign word cannot bias it, and it is cheap enough to score
every position in a corpus.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codeword.discovery.corpus import Corpus, Positions

_FEATURE_BITS = 21
_WINDOW_RADIUS = 6
_PREDICTION_BATCH_SIZE = 20_000
_EPOCH_COUNT = 3
_TRAINING_BATCH_SIZE = 256
_LEARNING_RATE = 0.12
_HASH_MULTIPLIER = np.uint32(2654435761)  # Knuth's multiplicative hash

type Features = NDArray[np.uint32]
"""One row of hashed feature indices for each context."""
type Probabilities = NDArray[np.float32]


class ExampleGroup(NamedTuple):
    """Training examples that have the same label and sample weight."""

    features: Features
    is_positive: bool
    """Whether these are contexts of a known term."""
    weight: float = 1.0


class ContextFeatureHasher:
    """Hashes the words around a position by spelling, so that features transfer between corpora."""

    def __init__(self, corpus: Corpus) -> None:
        self.token_count = len(corpus.tokens)
        self._tokens = corpus.tokens
        self._word_hashes = np.array(
            [zlib.crc32(word.encode()) for word in corpus.vocabulary], np.uint32
        )

    def extract_features(self, positions: Positions, length: int) -> Features:
        """Return the context features of the spans of `length` tokens that start at `positions`.

        They are the nearest unigrams and bigrams, salted by offset, and a bag of the other words.
        """
        offsets = np.arange(_WINDOW_RADIUS)[:, None]
        left, right = (
            self._word_hashes[self._tokens.take(side_positions, mode="clip")]
            for side_positions in (positions - 1 - offsets, positions + length + offsets)
        )
        pairs = [(left[0], left[1]), (right[0], right[1]), (left[0], right[0])]
        bigrams = (first * _HASH_MULTIPLIER + second for first, second in pairs)
        positional = [*left[:3], *right[:2], *bigrams]
        salted = [hashes + np.uint32(salt) for salt, hashes in enumerate(positional, 1)]
        features: Features = np.stack([*salted, *left[1:], *right[1:]], 1) * _HASH_MULTIPLIER
        return features >> (32 - _FEATURE_BITS)


class ContextClassifier:
    """Logistic regression on hashed context features."""

    def __init__(self, groups: Sequence[ExampleGroup], rng: np.random.Generator) -> None:
        """Train on `groups` with AdaGrad, shuffling each epoch with `rng`."""
        sizes = [len(group.features) for group in groups]
        features = np.concatenate([group.features for group in groups])
        targets = np.repeat([group.is_positive for group in groups], sizes)
        sample_weights = np.repeat([group.weight for group in groups], sizes)
        self._weights = np.zeros(2**_FEATURE_BITS, np.float32)
        self._bias = -2.0
        squared_sums = np.ones_like(self._weights)
        for _ in range(_EPOCH_COUNT):
            order = rng.permutation(len(targets))
            for batch in np.array_split(order, 1 + len(order) // _TRAINING_BATCH_SIZE):
                probabilities = self._compute_probabilities(features[batch])
                errors = (probabilities - targets[batch]) * sample_weights[batch]
                active, inverse = np.unique(features[batch].ravel(), return_inverse=True)
                gradients = np.bincount(inverse, errors.repeat(features.shape[1]))
                squared_sums[active] += gradients**2
                self._weights[active] -= _LEARNING_RATE * gradients / np.sqrt(squared_sums[active])
                self._bias -= _LEARNING_RATE * float(errors.sum()) / _TRAINING_BATCH_SIZE

    def predict_probabilities(
        self, hasher: ContextFeatureHasher, positions: Positions, length: int
    ) -> Probabilities:
        """Return the probability that a known term fits each span of `length` at `positions`."""
        batches = np.array_split(positions, 1 + len(positions) // _PREDICTION_BATCH_SIZE)
        feature_batches = (hasher.extract_features(batch, length) for batch in batches)
        return np.concatenate(list(map(self._compute_probabilities, feature_batches)))

    def _compute_probabilities(self, features: Features) -> Probabilities:
        logits = self._weights[features].sum(axis=1) + self._bias
        probabilities: Probabilities = 1 / (1 + np.exp(-logits))
        return probabilities
