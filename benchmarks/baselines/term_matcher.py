"""The Quix + MiniLM baseline's matcher: whole words, case-insensitive, leftmost-longest."""

import re

from ahocorasick_rs import AhoCorasick, Implementation

_PUNCTUATION_PATTERN = re.compile(r"[^\w ]")


def _pad_word_boundaries(text: str) -> str:
    """Put a space at every word boundary of `text`, so that the automaton rejects partial words."""
    return f" {_PUNCTUATION_PATTERN.sub(' ', text)} "


class AhoCorasickMatcher:
    """One automaton for the words in `terms`, and one for the emoji."""

    def __init__(self, terms: set[str]) -> None:
        self._terms = terms
        words = {term for term in terms if term[0].isalnum()}
        self._word_automaton = AhoCorasick(
            set(map(_pad_word_boundaries, words)), implementation=Implementation.DFA
        )
        # An emoji matches without word boundaries.
        self._emoji_automaton = AhoCorasick(terms - words)

    def find_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the non-overlapping (start, end) spans of the terms in `text`."""
        # The dotted I is the only letter whose lowercase form is longer, which would shift offsets.
        text = text.replace("İ", "i").lower()
        # Adjacent terms overlap in the space between them.
        matches = self._word_automaton.find_matches_as_indexes(
            _pad_word_boundaries(text), overlapping=True
        )
        candidate_spans = [(start, end - 2) for _, start, end in matches]
        if not text.isascii():
            matches = self._emoji_automaton.find_matches_as_indexes(text, overlapping=True)
            candidate_spans += [(start, end) for _, start, end in matches]
        spans, previous_end = [], 0
        for start, end in sorted(candidate_spans, key=lambda span: (span[0], -span[1])):
            if start >= previous_end and text[start:end] in self._terms:
                spans.append((start, end))
                previous_end = end
        return spans
