"""Extract the words and two-word collocations of a corpus, with their positions."""

from collections.abc import Container, Iterator
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codeword.discovery.corpus import Corpus, Positions
from codeword.matching.matcher import to_term_key

_MIN_OCCURRENCE_COUNT = 4
# Normalized pointwise mutual information: 0 for independent words, 1 if they only occur together.
_MIN_NPMI = 0.45


class TermOccurrences(NamedTuple):
    """A unigram or bigram, and the start position of each of its occurrences."""

    key: str
    length: int
    """The number of tokens."""
    positions: Positions


def extract_terms(corpus: Corpus, known_keys: Container[str]) -> list[TermOccurrences]:
    """Return the frequent unigrams and collocations of `corpus`.

    A frequent bigram in `known_keys` is included regardless of its mutual information.
    """
    tokens, vocabulary_size, word_counts = corpus.tokens, len(corpus.vocabulary), corpus.word_counts
    keys = [
        to_term_key(word) if count >= _MIN_OCCURRENCE_COUNT and word[:1].isalnum() else ""
        for word, count in zip(corpus.vocabulary, word_counts.tolist(), strict=True)
    ]
    is_word = np.array(list(map(bool, keys)))[tokens]
    starts = np.flatnonzero(is_word).astype(np.int32)
    terms = [
        TermOccurrences(keys[word_id], 1, positions)
        for word_id, positions in _group_positions(tokens[starts], starts)
    ]

    starts = starts[is_word[starts + 1]]
    bigram_ids = tokens[starts].astype(np.int64) * vocabulary_size + tokens[starts + 1]
    for bigram_id, positions in _group_positions(bigram_ids, starts):
        first_id, second_id = divmod(bigram_id, vocabulary_size)
        observed = len(positions) / len(tokens)
        expected = word_counts[first_id] / len(tokens) * word_counts[second_id] / len(tokens)
        phrase = f"{keys[first_id]} {keys[second_id]}"
        if phrase in known_keys or log(observed / expected) >= -_MIN_NPMI * log(observed):
            terms.append(TermOccurrences(phrase, 2, positions))
    return terms


def _group_positions(
    ngram_ids: NDArray[np.integer], positions: Positions
) -> Iterator[tuple[int, Positions]]:
    """Group `positions` by `ngram_ids`, and yield each frequent id with its positions."""
    order = np.argsort(ngram_ids, kind="stable")
    ngram_ids, positions = ngram_ids[order], positions[order]
    boundaries = np.flatnonzero(np.diff(ngram_ids, prepend=-1, append=-1))
    for index in np.flatnonzero(np.diff(boundaries) >= _MIN_OCCURRENCE_COUNT):
        start, end = boundaries[index], boundaries[index + 1]
        yield int(ngram_ids[start]), positions[start:end]
