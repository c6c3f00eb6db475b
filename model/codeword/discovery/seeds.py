"""Select the seed terms, whose contexts are the context classifier's positive examples."""

from collections.abc import Sequence

import numpy as np

from codeword.discovery.corpus import Corpus
from codeword.discovery.ngrams import TermOccurrences
from codeword.inference.window_scorer import WindowScorer
from codeword.lexicon import Lexicon
from codeword.progress import ProgressCallback

_MAX_SEED_COUNT = 500
_SAMPLE_SIZE = 8
_MIN_MEAN_SCORE = 0.6


def select_seeds(
    scorer: WindowScorer,
    lexicon: Lexicon,
    corpus: Corpus,
    terms: Sequence[TermOccurrences],
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> list[TermOccurrences]:
    """Return the `terms` in `lexicon` that `corpus` mostly uses as code words or plain names.

    For each of the most frequent terms, `scorer` scores a few occurrences that `rng` samples.
    """
    entries = lexicon.entries
    known_terms = [term for term in terms if term.key in entries and entries[term.key].senses]
    known_terms = sorted(known_terms, key=lambda term: -len(term.positions))[:_MAX_SEED_COUNT]
    seeds = []
    for index, term in enumerate(known_terms):
        progress("Scoring the known terms", index, len(known_terms))
        positions = rng.permutation(term.positions)[:_SAMPLE_SIZE]
        windows = [corpus.get_window(position, term.length) for position in positions]
        probabilities = scorer.predict_probabilities(windows)
        scores = scorer.compute_coded_scores(probabilities, entries[term.key].senses)
        if scores.mean() >= _MIN_MEAN_SCORE:
            seeds.append(term)
    return seeds
