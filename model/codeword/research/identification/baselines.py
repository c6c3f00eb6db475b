"""The paper's baselines that fine-tune no encoder: Word2vec, SelfEDI and BERT_pre."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.inference.postprocessing import softmax
from codeword.matching.context_window import Window
from codeword.research.common.corpus import split_words
from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.common.word_vectors import Vectors, WordVectors
from codeword.research.identification.config import IdentificationConfig
from codeword.research.identification.task import ClozeTask, Predictor, Probabilities
from codeword.training.precision import create_autocast

_CONTEXT_WORDS_PER_SIDE = 15
_OFF_TOPIC_WEIGHT = 1e-6  # not 0, so that a term with only off-topic contexts is still ranked


def create_word2vec_predictor(task: ClozeTask, word_vectors: WordVectors) -> Predictor:
    """Return a predictor that compares a word with the plain names of `task` in `word_vectors`."""
    return lambda windows: softmax(
        compute_name_similarities(
            task, word_vectors.embed_terms, [window.word for window in windows]
        )
    )


def train_selfedi(task: ClozeTask, seed: int) -> Predictor:
    """Train SelfEDI's two bag-of-words classifiers, for topic and meaning, on a split by `seed`."""
    (positives, labels), _ = task.split_train_validation(seed)
    negatives = task.sample_negative_windows(len(positives), len(positives))
    vectorizer = CountVectorizer(analyzer=extract_context_words, min_df=2, binary=True)
    features = fit_vectorizer(vectorizer, positives + negatives, task)
    is_positive = np.arange(features.shape[0]) < len(positives)
    topic_classifier = create_logistic_regression(class_weight="balanced")
    topic_classifier.fit(features, is_positive)
    meaning_classifier = create_logistic_regression().fit(features[: len(positives)], labels)

    def predict_probabilities(windows: Sequence[Window]) -> Probabilities:
        features = vectorizer.transform(windows)
        weights = np.where(topic_classifier.predict(features), 1, _OFF_TOPIC_WEIGHT)
        weighted: Probabilities = (
            predict_meaning_probabilities(meaning_classifier, features, task) * weights[:, None]
        )
        return weighted

    return predict_probabilities


def train_bert_pre(
    task: ClozeTask, encoder: TextEncoder, config: IdentificationConfig, device: Device
) -> Predictor:
    """Train a linear classifier for `task` on the frozen `encoder`'s context embeddings."""

    def embed_contexts(windows: Sequence[Window]) -> Any:
        sequences = encoder.tokenize_windows(windows, config.context_tokens, mask_word=True)
        with create_autocast(device):
            return encoder.embed_sequences(sequences, Pooling.FIRST).cpu().numpy()

    training, _ = task.split_train_validation(config.seed, config.examples_per_meaning)
    # The total variance of standardized features is the hidden size, so the penalty scales with it.
    regression = create_logistic_regression(alpha=encoder.hidden_size / 4)
    classifier = make_pipeline(StandardScaler(), regression)
    classifier.fit(embed_contexts(training.windows), training.class_indices)
    return lambda windows: predict_meaning_probabilities(classifier, embed_contexts(windows), task)


def compute_name_similarities(
    task: ClozeTask, embed_terms: Callable[[Sequence[str]], Vectors], terms: Sequence[str]
) -> Vectors:
    """Compute the cosine of each of `terms` with the nearest plain name of each `task` meaning."""
    term_vectors = normalize(embed_terms(terms))
    return np.column_stack(
        [
            (term_vectors @ normalize(embed_terms(names)).T).max(1)
            for names in task.plain_names.values()
        ]
    )


def extract_context_words(window: Window, radius: int = _CONTEXT_WORDS_PER_SIDE) -> list[str]:
    """Return up to `radius` words from each side of `window`."""
    return split_words(window.left)[-radius:] + split_words(window.right)[:radius]


def fit_vectorizer(vectorizer: Any, windows: Sequence[Window], task: ClozeTask) -> Any:
    """Fit `vectorizer` to `windows`, which come from `task`, and return their feature matrix."""
    try:
        return vectorizer.fit_transform(windows)
    except ValueError as error:  # scikit-learn rejects an empty vocabulary
        raise InputError(
            f"{task.corpus} must contain words other than plain names: no context word occurs in "
            f"at least {vectorizer.min_df} of {len(windows)} examples"
        ) from error


def create_logistic_regression(**parameters: Any) -> Any:
    """Return a `LogisticRegression` with the shared convergence criteria and `parameters`."""
    return LogisticRegression(max_iter=300, tol=1e-3, **parameters)


def predict_meaning_probabilities(classifier: Any, features: Any, task: ClozeTask) -> Probabilities:
    """Apply `classifier` to `features`. A meaning of `task` without training examples gets 0."""
    probabilities = np.zeros((features.shape[0], len(task.senses)))
    probabilities[:, classifier.classes_] = classifier.predict_proba(features)
    return probabilities
