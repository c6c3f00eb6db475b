"""Distributional similarity between a term and the seed terms, as a prior for the term's sense."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from codeword.discovery.context_classifier import ContextFeatureHasher
from codeword.discovery.corpus import Positions
from codeword.discovery.ngrams import TermOccurrences
from codeword.lexicon import Lexicon, Sense

_BACKGROUND_SAMPLE_SIZE = 200_000
_MAX_FEATURE_COUNT = 8_000
_MAX_OCCURRENCE_COUNT = 5_000
_MIN_SEED_OCCURRENCE_COUNT = 10


class SeedSimilarityIndex:
    """The PPMI vectors of the seed terms, over the most frequent context features."""

    def __init__(
        self,
        hasher: ContextFeatureHasher,
        seeds: Sequence[TermOccurrences],
        lexicon: Lexicon,
        rng: np.random.Generator,
    ) -> None:
        self._hasher = hasher
        self._rng = rng
        positions = rng.integers(hasher.token_count, size=_BACKGROUND_SAMPLE_SIZE, dtype=np.int32)
        features, counts = np.unique(hasher.extract_features(positions, 1), return_counts=True)
        top_indices = np.sort(np.argsort(-counts)[:_MAX_FEATURE_COUNT])
        self._features = features[top_indices]
        self._background_rates = counts[top_indices] / _BACKGROUND_SAMPLE_SIZE
        seeds = [seed for seed in seeds if len(seed.positions) >= _MIN_SEED_OCCURRENCE_COUNT]
        self._seed_senses = [lexicon.entries[seed.key].senses for seed in seeds]
        vectors = [self._compute_ppmi_vector(seed.positions, seed.length) for seed in seeds]
        self._seed_vectors = np.reshape(vectors, (len(seeds), len(top_indices)))

    def compute_sense_similarities(self, positions: Positions, length: int) -> dict[Sense, float]:
        """Compare the term of `length` tokens at `positions` with the seeds.

        Return, for each sense, the highest cosine similarity to a seed that has that sense.
        """
        cosines = (self._seed_vectors @ self._compute_ppmi_vector(positions, length)).tolist()
        similarities: dict[Sense, float] = {}
        for senses, cosine in zip(self._seed_senses, cosines, strict=True):
            similarities |= {sense: max(cosine, similarities.get(sense, 0)) for sense in senses}
        return similarities

    def _compute_ppmi_vector(self, positions: Positions, length: int) -> NDArray[np.float64]:
        """Return a unit vector of each feature's PPMI times the square root of its count."""
        positions = self._rng.permutation(positions)[:_MAX_OCCURRENCE_COUNT]
        features = self._hasher.extract_features(positions, length).ravel()
        columns = np.searchsorted(self._features, features[np.isin(features, self._features)])
        counts = np.bincount(columns, minlength=len(self._features))
        ppmi = np.log((counts + 0.5) / (self._background_rates * len(positions) + 0.5)).clip(0)
        vector: NDArray[np.float64] = np.sqrt(counts) * ppmi
        return vector / (np.linalg.norm(vector) or 1)
