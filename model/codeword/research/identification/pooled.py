"""Codeword's own label-free system, which pools the evidence for a term over the whole corpus.

One sentence rarely identifies a term's meaning, and most occurrences are literal. So each
occurrence is weighted by how closely its context resembles a plain name's, and they are summed.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

from codeword.inference.postprocessing import softmax
from codeword.matching.context_window import Window
from codeword.research.common.corpus import split_words
from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.identification.baselines import (
    compute_name_similarities,
    create_logistic_regression,
    extract_context_words,
    fit_vectorizer,
    predict_meaning_probabilities,
)
from codeword.research.identification.task import ClozeTask, Probabilities, index_terms

_MAX_EXAMPLES_PER_MEANING = 1000
_MAX_POOLED_OCCURRENCES = 50
_CODED_PRIOR = 0.3
_MIN_PREFIX_LENGTH = 3
# Relative to the pooled evidence. They were tuned on labels that the experiment does not evaluate.
_OCCURRENCE_WEIGHT = 0.5
_SIMILARITY_WEIGHT = 8
_PREFIX_WEIGHT = 3
_POPULARITY_WEIGHT = 0.6


class PooledClassifier:
    """Linear models that the constructor trains on `task`, plus similarities of the term itself."""

    def __init__(self, task: ClozeTask, word_encoder: TextEncoder, seed: int) -> None:
        self._task = task
        self._word_encoder = word_encoder
        (windows, labels), _ = task.split_train_validation(seed)
        class_count = len(task.senses)
        indices_by_class = (np.flatnonzero(labels == label) for label in range(class_count))
        selected_indices = np.concatenate(
            [indices[:_MAX_EXAMPLES_PER_MEANING] for indices in indices_by_class]
        )
        positives, labels = [windows[index] for index in selected_indices], labels[selected_indices]

        self._topic_vectorizer = TfidfVectorizer(
            analyzer=_extract_topic_features, min_df=3, sublinear_tf=True
        )
        topic_features = fit_vectorizer(self._topic_vectorizer, positives, task)
        self._meaning_classifier = create_logistic_regression(alpha=0.2).fit(topic_features, labels)
        # The square root removes half of the class prior in log space: the frequency of a plain
        # name is a weak predictor of the frequency of its slang.
        self._class_weights = (np.bincount(labels, minlength=class_count) + 30) ** -0.5

        negatives = task.sample_negative_windows(len(positives), len(positives) // 2)
        self._slot_vectorizer = TfidfVectorizer(analyzer=_extract_slot_features, min_df=2)
        slot_features = fit_vectorizer(self._slot_vectorizer, positives + negatives, task)
        self._slot_classifier = create_logistic_regression(alpha=1 / 3, class_weight="balanced")
        self._slot_classifier.fit(slot_features, np.arange(slot_features.shape[0]) < len(positives))

        # The meanings that are most frequent in background posts have the most slang terms.
        counts = task.background.sample_occurrences(task.class_index_by_name, 1).seen_counts
        self._log_popularity = np.log(
            [2 + sum(counts[name] for name in names) for names in task.plain_names.values()]
        )

    def predict_probabilities(self, windows: Sequence[Window]) -> Probabilities:
        """Return the probability of each meaning for each of `windows`."""
        terms, term_indices = index_terms(windows)
        term_logits = self._pool_evidence(terms) + _POPULARITY_WEIGHT * self._log_popularity
        similarities = compute_name_similarities(self._task, self._embed_phrases, terms)
        prefix_overlaps = self._compute_prefix_overlaps(terms)
        term_logits += _SIMILARITY_WEIGHT * similarities + _PREFIX_WEIGHT * prefix_overlaps
        evidence = self._compute_evidence(windows)
        return softmax(term_logits[term_indices] + _OCCURRENCE_WEIGHT * evidence)

    def _compute_evidence(self, windows: Sequence[Window]) -> NDArray[np.float64]:
        """Return the log likelihood ratio of each of `windows` if its term has each meaning."""
        topic_features = self._topic_vectorizer.transform(windows)
        probabilities = predict_meaning_probabilities(
            self._meaning_classifier, topic_features, self._task
        )
        odds = (probabilities + 1e-4) * self._class_weights
        odds /= odds.mean(1, keepdims=True)
        slot_features = self._slot_vectorizer.transform(windows)
        name_probability = self._slot_classifier.predict_proba(slot_features)[:, 1:].clip(
            0.01, 0.99
        )
        evidence: NDArray[np.float64] = np.log(
            1 - _CODED_PRIOR + _CODED_PRIOR * odds * name_probability / (1 - name_probability)
        )
        return evidence

    def _pool_evidence(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """Sum the evidence over the corpus occurrences of each of `terms`.

        The sum is divided by the square root of their count, since they are strongly correlated.
        """
        occurrences = self._task.corpus.sample_occurrences(terms, _MAX_POOLED_OCCURRENCES)
        evidence = np.zeros((len(terms), len(self._task.senses)))
        for index, term in enumerate(terms):
            if windows := occurrences[term]:
                evidence[index] = self._compute_evidence(windows).sum(0) / len(windows) ** 0.5
        return evidence

    def _embed_phrases(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """Embed `phrases` with the word encoder, which is not trained on the corpus."""
        sequences = self._word_encoder.tokenize_phrases(phrases)
        return np.asarray(self._word_encoder.embed_sequences(sequences, Pooling.MEAN).cpu())

    def _compute_prefix_overlaps(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """Return the largest prefix overlap of each of `terms` with each meaning's plain names."""
        word_lists = [" ".join(names).split() for names in self._task.plain_names.values()]
        return np.array(
            [
                [max(_compute_prefix_overlap(term, word) for word in words) for words in word_lists]
                for term in terms
            ]
        )


def _compute_prefix_overlap(term: str, word: str) -> float:
    """Return the fraction of `term` that is a prefix of `word`: 1 for "oxy" and "oxycodone"."""
    stem = term.removesuffix("s") if len(term) > _MIN_PREFIX_LENGTH else term
    prefix_length = sum(word.startswith(stem[: end + 1]) for end in range(len(stem)))
    return prefix_length / len(stem) if prefix_length >= min(_MIN_PREFIX_LENGTH, len(stem)) else 0


def _extract_topic_features(window: Window) -> list[str]:
    words = split_words(window.left) + split_words(window.right)
    return words + [f"near {word}" for word in extract_context_words(window, 5)]


def _extract_slot_features(window: Window) -> list[str]:
    *_, two_before, before = "^", "^", *split_words(window.left)
    after, two_after, *_ = *split_words(window.right), "$", "$"
    ngrams = [f"{before} _", f"_ {after}", f"{before} _ {after}"]
    ngrams += [f"{two_before} {before} _", f"_ {after} {two_after}"]
    return ngrams + extract_context_words(window, 6)
