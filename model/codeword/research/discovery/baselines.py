"""The rankings of Zhu et al., "Self-Supervised Euphemism Detection and Identification" (2021)."""

from collections import Counter
from collections.abc import Collection, Sequence
from math import log

import numpy as np
import torch

from codeword.matching.context_window import Window
from codeword.preprocessing.normalization import normalize_text
from codeword.progress import ProgressCallback
from codeword.research.common.corpus import split_words
from codeword.research.common.text_encoder import TextEncoder, create_inference_batches
from codeword.research.common.word_vectors import WordVectors

_MIN_WORD_COUNT = 5
_MAX_KEYWORDS = 1_000
_CONTEXT_TOKENS = 30
_INFORMATIVE_TOP_K = 5  # a context is informative if its top predictions include a plain name


def count_words(texts: Sequence[str]) -> Counter[str]:
    """Count the normalized words of `texts`."""
    return Counter(word for text in texts for word in split_words(normalize_text(text).text))


def select_frequent_words(word_counts: Counter[str]) -> list[str]:
    """Return the words of `word_counts` that reach the minimum count."""
    return [word for word, count in word_counts.items() if count >= _MIN_WORD_COUNT]


def select_keywords(word_counts: Counter[str], background_texts: Sequence[str]) -> list[str]:
    """Return the top words of `word_counts` by TF-IDF, with the IDF from `background_texts`."""
    document_counts = Counter(
        word for text in background_texts for word in set(split_words(normalize_text(text).text))
    )
    weights = {
        word: count * log((1 + len(background_texts)) / (1 + document_counts[word]))
        for word, count in word_counts.items()
    }
    return sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_KEYWORDS]


def rank_by_similarity(
    word_vectors: WordVectors, words: Sequence[str], plain_names: Sequence[str]
) -> list[str]:
    """Rank `words` by their cosine with the centroid of `plain_names` in `word_vectors`."""
    vectors = word_vectors.embed_terms(words)
    centroid = word_vectors.embed_terms(plain_names).mean(axis=0)
    similarities = vectors @ centroid / (np.linalg.norm(vectors, axis=1) + 1e-9)
    return [words[index] for index in np.argsort(-similarities)]


@torch.no_grad()
def rank_by_mlm_probability(
    encoder: TextEncoder,
    windows: Sequence[Window],
    plain_names: Collection[str],
    progress: ProgressCallback,
) -> tuple[list[str], list[str]]:
    """Rank the vocabulary of `encoder` by its summed probability at the masks of `windows`.

    The first ranking sums over all windows, and the second over those that predict `plain_names`.
    """
    tokenizer = encoder.tokenizer
    words = [tokenizer.decode([token]).strip().lower() for token in range(len(tokenizer))]
    is_plain_name = torch.tensor([word in plain_names for word in words])
    totals, completed_count = torch.zeros(2, len(words)), 0
    sequences = encoder.tokenize_windows(windows, _CONTEXT_TOKENS, mask_word=True)
    for indices in create_inference_batches(sequences):
        logits, target_mask, _ = encoder.encode_tokens(sequences[indices])
        probabilities = logits[target_mask.bool()].softmax(1)[:, : len(words)].cpu()
        is_informative = is_plain_name[probabilities.topk(_INFORMATIVE_TOP_K).indices].any(1)
        totals += torch.stack([probabilities.sum(0), probabilities[is_informative].sum(0)])
        completed_count += len(indices)
        progress("Filling masks", completed_count, len(sequences))
    overall_ranking, informative_ranking = (
        [words[token] for token in ranking if words[token].isalnum()]
        for ranking in totals.argsort(descending=True).tolist()
    )
    return overall_ranking, informative_ranking
