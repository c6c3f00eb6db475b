"""Sample the positive and negative training examples of the context classifier."""

from collections.abc import Sequence

import numpy as np

from codeword.bundled_data import load_synthetic_labels
from codeword.discovery.context_classifier import ContextFeatureHasher, ExampleGroup
from codeword.discovery.corpus import Corpus
from codeword.discovery.ngrams import TermOccurrences, extract_terms
from codeword.lexicon import Lexicon
from codeword.progress import ignore_progress

_MAX_POSITIVES_PER_SEED = 5_000
_MIN_POSITIVE_COUNT = 3_000
_NEGATIVES_PER_POSITIVE = 8
# With more of its occurrences among the negatives, an unknown code word would be learned as benign.
_MAX_NEGATIVE_SAMPLING_RATE = 0.25
_FUNCTION_WORD_FREQUENCY = 3e-4
_PLACEHOLDER = "xxtermxx"


def sample_training_examples(
    hasher: ContextFeatureHasher,
    terms: Sequence[TermOccurrences],
    seeds: Sequence[TermOccurrences],
    lexicon: Lexicon,
    rng: np.random.Generator,
) -> list[ExampleGroup]:
    """Sample positives from `seeds`, and negatives from the unigram `terms` not in `lexicon`.

    If there are too few positives, add examples from the synthetic labels.
    """
    groups = _sample_positives(hasher, seeds, rng)
    positive_count = sum(len(group.features) for group in groups)
    unknown_words = [term for term in terms if term.length == 1 and term.key not in lexicon.entries]
    negative_count = _NEGATIVES_PER_POSITIVE * max(positive_count, _MIN_POSITIVE_COUNT)
    groups += _sample_negatives(hasher, unknown_words, negative_count, rng)
    if positive_count < _MIN_POSITIVE_COUNT:
        groups += _sample_synthetic_examples(lexicon, rng)
    return _balance_classes(groups)


def _balance_classes(groups: Sequence[ExampleGroup]) -> list[ExampleGroup]:
    """Upweight the positive `groups`, so that the class prior is the same with few known terms."""
    positive_count = sum(len(group.features) for group in groups if group.is_positive)
    negative_count = sum(len(group.features) for group in groups if not group.is_positive)
    multiplier = max(1, negative_count / _NEGATIVES_PER_POSITIVE / max(positive_count, 1))
    return [
        group._replace(weight=group.weight * multiplier) if group.is_positive else group
        for group in groups
    ]


def _sample_positives(
    hasher: ContextFeatureHasher, seeds: Sequence[TermOccurrences], rng: np.random.Generator
) -> list[ExampleGroup]:
    """Return a group for each of `seeds`, upweighting rare ones so that no seed dominates."""
    samples = [rng.permutation(seed.positions)[:_MAX_POSITIVES_PER_SEED] for seed in seeds]
    sizes = np.array(list(map(len, samples)))
    weights = (sizes + 20) ** -0.4
    weights *= sizes.sum() / max(1, weights @ sizes)
    return [
        ExampleGroup(hasher.extract_features(positions, seed.length), True, weight)
        for seed, positions, weight in zip(seeds, samples, weights, strict=True)
    ]


def _sample_negatives(
    hasher: ContextFeatureHasher,
    words: Sequence[TermOccurrences],
    target_count: int,
    rng: np.random.Generator,
) -> list[ExampleGroup]:
    """Sample up to about `target_count` occurrences of `words`.

    Frequent words such as "the" are subsampled, since they are uninformative.
    """
    if not words:
        return []
    sizes = np.array([len(word.positions) for word in words])
    rates = np.maximum(sizes / sizes.sum(), _FUNCTION_WORD_FREQUENCY) ** -0.3
    rates = np.minimum(rates * target_count / (rates @ sizes), _MAX_NEGATIVE_SAMPLING_RATE)
    samples = [
        word.positions[rng.random(len(word.positions)) < rate]
        for word, rate in zip(words, rates, strict=True)
    ]
    return [ExampleGroup(hasher.extract_features(np.concatenate(samples), 1), False)]


def _sample_synthetic_examples(lexicon: Lexicon, rng: np.random.Generator) -> list[ExampleGroup]:
    """Sample from the synthetic labels. The coded spans whose term is in `lexicon` are positive."""
    texts = []
    for label in load_synthetic_labels():
        if not label.coded:
            texts.append(label.text)
        elif lexicon.has_term(label.text[label.start : label.end], label.category):
            texts.append(f"{label.text[: label.start]} {_PLACEHOLDER} {label.text[label.end :]}")
    corpus = Corpus(texts, ignore_progress)
    hasher = ContextFeatureHasher(corpus)
    words = [term for term in extract_terms(corpus, ()) if term.length == 1]
    placeholders = [word for word in words if word.key == _PLACEHOLDER]
    other_words = [word for word in words if word.key != _PLACEHOLDER]
    negative_count = _NEGATIVES_PER_POSITIVE * _MIN_POSITIVE_COUNT
    positives = _sample_positives(hasher, placeholders, rng)
    return positives + _sample_negatives(hasher, other_words, negative_count, rng)
