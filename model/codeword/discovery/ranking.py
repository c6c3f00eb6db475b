"""Rank the terms of a corpus with the context classifier, and rerank the best with the encoder."""

import heapq
from collections.abc import Iterable, Iterator
from math import log1p
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from codeword.detector import Detector
from codeword.discovery.context_classifier import (
    ContextClassifier,
    ContextFeatureHasher,
    Probabilities,
)
from codeword.discovery.corpus import Corpus
from codeword.discovery.filters import compute_familiarity, is_eligible_term
from codeword.discovery.ngrams import TermOccurrences, extract_terms
from codeword.discovery.sampling import sample_training_examples
from codeword.discovery.seeds import select_seeds
from codeword.discovery.similarity import SeedSimilarityIndex
from codeword.lexicon import Entry, Sense
from codeword.progress import ProgressCallback, ignore_progress

_MIN_SHORTLIST_SIZE = 200
_RERANK_SAMPLE_SIZE = 12
_EXAMPLE_COUNT = 3
# Additive smoothing with literal occurrences, so that a few high probabilities cannot rank a term.
_LITERAL_PSEUDOCOUNT = 10
# A higher mean encoder score only separates plain names from code words, so it adds no evidence.
_SATURATION_SCORE = 0.6
_SIMILARITY_WEIGHT = 12
_EVIDENCE_AT_HALF_SCORE = 2
_MIN_SCORE = 0.35
_MIN_SCORE_IF_SATURATED = 0.15  # a small corpus cannot yield a high score


class Suggestion(msgspec.Struct, frozen=True):
    """A term that is used as a code word and is not in the lexicon."""

    term: str
    score: float
    """From 0 to 1. It is a ranking score, not a probability."""
    category: str
    meaning: str | None
    count: int
    """The number of occurrences, coded or not."""
    examples: list[str]

    @property
    def entry(self) -> Entry:
        """The lexicon entry for this suggestion."""
        return Entry(self.term, frozenset({Sense(self.category, self.meaning)}))


class DiscoveryOutput(NamedTuple):
    """The return value of `discover`."""

    suggestions: list[Suggestion]
    post_count: int
    """The number of posts read, including duplicates."""


class _CandidateTerm(NamedTuple):
    term: TermOccurrences
    probabilities: Probabilities
    """For each occurrence, the probability that a known term fits its context."""
    context_score: float


def discover(
    detector: Detector,
    texts: Iterable[str],
    top: int = 50,
    progress: ProgressCallback = ignore_progress,
) -> DiscoveryOutput:
    """Suggest words and two-word phrases that `texts` use as code words.

    Args:
        detector: Supplies the encoder and the known terms. Its terms and allowed phrases are never
            suggested. Load it with `plain_names=True`, so that plain names count as known.
        texts: The text of each post. It is iterated once, and duplicates count once.
        top: The maximum number of suggestions.
        progress: Called with the name of the stage, the completed count, and the total or None.

    Returns:
        A tuple `(suggestions, posts)`: the suggestions by descending score, and the number of
        texts read.

    Raises:
        InputError: `texts` total more than `MAX_CORPUS_CHARS` characters.
    """
    corpus = Corpus(texts, progress)
    ranker = _TermRanker(detector, corpus, progress)
    shortlist_size = max(_MIN_SHORTLIST_SIZE, 2 * top)
    shortlist = heapq.nlargest(
        shortlist_size, ranker.score_candidates(), key=attrgetter("context_score")
    )
    suggestions = []
    for index, candidate in enumerate(shortlist):
        progress("Reranking the top terms", index, len(shortlist))
        if suggestion := ranker.rerank_candidate(candidate):
            suggestions.append(suggestion)
    suggestions.sort(key=attrgetter("score"), reverse=True)
    return DiscoveryOutput(list(_remove_overlaps(suggestions))[:top], corpus.post_count)


class _TermRanker:
    """The two ranking stages, which share the seed terms and one seeded generator."""

    def __init__(self, detector: Detector, corpus: Corpus, progress: ProgressCallback) -> None:
        self._scorer = detector.create_window_scorer()
        self._lexicon = lexicon = detector.lexicon
        self._category_names = {
            category + suffix for category in detector.categories for suffix in ("", "s")
        }
        self._corpus = corpus
        self._progress = progress
        self._rng = rng = np.random.default_rng(0)
        progress("Counting words", 0, None)
        self._terms = extract_terms(corpus, lexicon.entries)
        self._seeds = select_seeds(self._scorer, lexicon, corpus, self._terms, rng, progress)
        self._hasher = ContextFeatureHasher(corpus)
        self._similarity_index = SeedSimilarityIndex(self._hasher, self._seeds, lexicon, rng)

    def score_candidates(self) -> Iterator[_CandidateTerm]:
        """Train the context classifier, and yield the eligible unknown terms with their scores."""
        corpus, lexicon, rng = self._corpus, self._lexicon, self._rng
        terms, seeds, hasher = self._terms, self._seeds, self._hasher
        self._progress("Training the context classifier", 0, None)
        classifier = ContextClassifier(
            sample_training_examples(hasher, terms, seeds, lexicon, rng), rng
        )

        is_seed = np.zeros(len(corpus.tokens), np.bool_)
        for seed in seeds:
            is_seed[seed.positions] = is_seed[seed.positions + seed.length - 1] = True
        known_names = self._category_names.union(seed.key for seed in seeds)
        known_keys = lexicon.entries.keys() | lexicon.allowed_phrases
        unknown_terms = [
            term
            for term in terms
            if term.key not in known_keys and is_eligible_term(term.key, known_names)
        ]
        for index, term in enumerate(unknown_terms):
            if index % 1000 == 0:
                self._progress("Ranking words", index, len(unknown_terms))
            left, right = term.positions - 1, term.positions + term.length
            probabilities = classifier.predict_probabilities(hasher, term.positions, term.length)
            # A word adjacent to a known term is its modifier, as in "pure heroin".
            probabilities[is_seed[left] | is_seed[right]] = 0
            if coded_count := float(probabilities.sum()):
                coded_fraction = coded_count / (len(probabilities) + _LITERAL_PSEUDOCOUNT)
                # A word that substitutes for a noun has varied neighbors. One in an idiom has few.
                entropy = min(
                    _compute_entropy(corpus.tokens[side], probabilities) for side in (left, right)
                )
                familiarity = compute_familiarity(term, self._scorer.tokenizer)
                context_score = coded_fraction * log1p(coded_count) * entropy * familiarity
                yield _CandidateTerm(term, probabilities, context_score)

    def rerank_candidate(self, candidate: _CandidateTerm) -> Suggestion | None:
        """Score a weighted sample of `candidate` with the encoder. Return None if it scores low.

        Each occurrence is also scored with its word masked, since the encoder may otherwise predict
        the word's literal sense.
        """
        (key, length, positions), probabilities, context_score = candidate
        sampling_keys = -probabilities / self._rng.exponential(size=len(probabilities))
        sample = np.argsort(sampling_keys)[:_RERANK_SAMPLE_SIZE]
        windows = [self._corpus.get_window(position, length) for position in positions[sample]]
        masked_windows = [window._replace(word="") for window in windows]
        class_probabilities = self._scorer.predict_probabilities([*masked_windows, *windows])
        senses = self._lexicon.category_senses
        window_scores = self._scorer.compute_coded_scores(class_probabilities, senses)
        occurrence_scores = window_scores.reshape(2, -1).max(axis=0)
        confidence = min(1, float(occurrence_scores.mean()) / _SATURATION_SCORE)
        evidence = context_score * confidence**2
        score = round(evidence / (evidence + _EVIDENCE_AT_HALF_SCORE), 4)
        if score < (_MIN_SCORE if confidence < 1 else _MIN_SCORE_IF_SATURATED):
            return None
        similarities = self._similarity_index.compute_sense_similarities(positions, length)
        log_priors = {sense: _SIMILARITY_WEIGHT * cosine for sense, cosine in similarities.items()}
        sense = self._scorer.predict_pooled_sense(class_probabilities, senses, log_priors)
        ranked_positions = positions[sample[np.argsort(-occurrence_scores * probabilities[sample])]]
        excerpts = (self._corpus.get_excerpt(position, length) for position in ranked_positions)
        examples = list(dict.fromkeys(excerpts))[:_EXAMPLE_COUNT]
        return Suggestion(key, score, sense.category, sense.meaning, len(positions), examples)


def _compute_entropy(word_ids: NDArray[np.int32], weights: Probabilities) -> float:
    """Return the entropy, in nats, of the distribution of `word_ids` weighted by `weights`."""
    totals = np.bincount(np.unique(word_ids, return_inverse=True)[1], weights)
    distribution = totals[totals > 0] / totals.sum()
    return float(-distribution @ np.log(distribution))


def _remove_overlaps(suggestions: Iterable[Suggestion]) -> Iterator[Suggestion]:
    """Yield the ranked `suggestions`, except those that overlap a higher-ranked one.

    A phrase is dropped if it contains such a word. A word is dropped if at least half of its
    occurrences are in such a phrase.
    """
    accepted_terms: set[str] = set()
    phrase_counts_by_word: dict[str, int] = {}
    for suggestion in suggestions:
        words = suggestion.term.split()
        if (
            accepted_terms.isdisjoint(words)
            and 2 * phrase_counts_by_word.get(suggestion.term, 0) < suggestion.count
        ):
            accepted_terms.add(suggestion.term)
            phrase_counts_by_word = dict.fromkeys(words, suggestion.count) | phrase_counts_by_word
            yield suggestion
