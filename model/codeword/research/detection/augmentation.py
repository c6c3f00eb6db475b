"""Generate additional labeled passages from unlabeled posts."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

from torch import Tensor, nn

from codeword.matching.context_window import Window, extract_window
from codeword.matching.matcher import TermMatcher, to_term_key
from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.detection.cleaning import group_ambiguous_terms
from codeword.research.detection.passages import Passage
from codeword.research.detection.senses import TermSenses
from codeword.training.data.reservoir import KeyedReservoir

_MAX_COMPARED_OCCURRENCES = 100
_MAX_PASSAGES_PER_TERM = 30
_SAME_LABEL_MIN_COSINE = 0.5
_OPPOSITE_LABEL_MAX_COSINE = -0.1
_CONTEXT_TOKENS = 40
_MAX_PASSAGES_PER_SENSE = 20


def augment_by_representation(
    passages: Sequence[Passage], texts: Iterable[str], sentence_encoder: TextEncoder
) -> list[Passage]:
    """Label the occurrences in `texts` by their `sentence_encoder` cosine with `passages`.

    An occurrence gets the label of a similar passage, or the opposite label of a dissimilar one.
    """
    passages_by_term = group_ambiguous_terms(passages)
    occurrences = _sample_occurrences(passages_by_term, texts, _MAX_COMPARED_OCCURRENCES)

    def embed_windows(windows: Sequence[Window]) -> Tensor:
        sequences = sentence_encoder.tokenize_windows(windows, _CONTEXT_TOKENS)
        return nn.functional.normalize(sentence_encoder.embed_sequences(sequences, Pooling.MEAN))

    augmented = []
    for term in occurrences.seen_counts:
        labeled, windows = passages_by_term[term], occurrences[term]
        labeled_windows = [passage.window for passage in labeled]
        cosine_matrix = embed_windows(windows) @ embed_windows(labeled_windows).T
        candidates = []
        for window, cosines in zip(windows, cosine_matrix.cpu().numpy(), strict=True):
            nearest, farthest = labeled[cosines.argmax()], labeled[cosines.argmin()]
            margin, label = max(
                (cosines.max() - _SAME_LABEL_MIN_COSINE, nearest.euphemistic),
                (_OPPOSITE_LABEL_MAX_COSINE - cosines.min(), not farthest.euphemistic),
            )
            if margin >= 0:
                candidates.append((margin, Passage(window, label)))
        candidates.sort(reverse=True)
        augmented += [passage for _, passage in candidates[:_MAX_PASSAGES_PER_TERM]]
    return augmented


def augment_by_sense(
    passages: Sequence[Passage], texts: Iterable[str], senses: Mapping[str, TermSenses]
) -> list[Passage]:
    """Substitute each term of `passages` for its `senses` in `texts`. The sense sets the label.

    A term needs both euphemistic and literal senses: with one label, the context is uninformative.
    """
    spellings = {passage.term: passage.window.word.lower() for passage in passages}
    keys_by_term_and_label = {
        (term, euphemistic): [to_term_key(phrase) for phrase in phrases]
        for term in spellings
        if term in senses and all(senses[term])
        for euphemistic, phrases in zip((True, False), senses[term], strict=True)
    }
    all_keys = (key for keys in keys_by_term_and_label.values() for key in keys)
    occurrences = _sample_occurrences(all_keys, texts, _MAX_PASSAGES_PER_SENSE)
    rng = Random(0)
    augmented = []
    for (term, euphemistic), keys in keys_by_term_and_label.items():
        windows = [window for key in keys for window in occurrences[key]]
        augmented += [
            Passage(window._replace(word=spellings[term]), euphemistic)
            for window in rng.sample(windows, min(len(windows), _MAX_PASSAGES_PER_SENSE))
        ]
    return augmented


def _sample_occurrences(
    term_keys: Iterable[str], texts: Iterable[str], max_per_term: int
) -> KeyedReservoir[str]:
    """Sample windows of `term_keys` from the raw `texts`, since some encoders are cased."""
    matcher, reservoir = TermMatcher(term_keys), KeyedReservoir[str](max_per_term, Random(0))
    for text in texts:
        for start, end, key, _ in matcher.find_candidates(text):
            reservoir.add(key, Window(*map(_replace_delimiters, extract_window(text, start, end))))
    return reservoir


def _replace_delimiters(text: str) -> str:
    """Replace the phrase markers and line breaks in `text` with spaces."""
    return text.translate({ord(character): " " for character in "<>\r\n"})
