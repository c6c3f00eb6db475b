"""Match lexicon terms in a text as whole words."""

import re
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from codeword.matching.context_window import Window, extract_window
from codeword.preprocessing.ascii import create_ascii_translator
from codeword.preprocessing.deobfuscation import deobfuscate_text
from codeword.preprocessing.normalization import normalize_text
from codeword.preprocessing.offset_mapping import MappedText
from codeword.preprocessing.spelling_index import SpellingIndex

_replace_punctuation = create_ascii_translator({string.punctuation: " "})
_replace_word_joiners = create_ascii_translator({"-_": " "})

_NORMALIZED_KEY = re.compile("[a-z0-9]+(?: [a-z0-9]+)*")
_CONTRACTION_SUFFIX = re.compile(r"(?<=\w')\w{1,2}\b")  # she'd
_LETTER_IN_COMPOUND = re.compile(r"(?<=\w[-.&])\w|\w[-.&]\w|\w'(?!s\b)\w")  # o.k., e-mail, o'clock
_LETTER_IN_SHORTHAND = re.compile(r"(?<=[:;=])[dopx]|(?<=\b\w/)\w|\w/\w\b")  # :D and w/d
_PART_OF_NUMBER = re.compile(r"(?<=\d[-.,:/])\d|(?<=\$)\d|\d+(?:[-.,:/]\d|%)")  # 1,420 and $420


class Candidate(NamedTuple):
    """An occurrence of the term `key`, at code points `start` to `end` of the original text."""

    start: int
    end: int
    key: str
    window: Window


def to_term_key(term: str) -> str:
    """Return the normalized form by which `term` is matched: "8-Ball" becomes "8 ball"."""
    if _NORMALIZED_KEY.fullmatch(term):
        return term
    return " ".join(_replace_word_joiners(normalize_text(term).text).split())


class TermMatcher:
    """An Aho-Corasick matcher for `term_keys`, which are outputs of `to_term_key`."""

    def __init__(self, term_keys: Iterable[str]) -> None:
        self._term_keys = frozenset(term_keys)
        # Punctuation becomes spaces and patterns are padded, so matches are on word boundaries.
        patterns = sorted({f" {_replace_punctuation(key)} " for key in self._term_keys})
        self._automaton = AhoCorasick(patterns)
        words = {word for pattern in patterns for word in pattern.split()}
        self._spelling_index = SpellingIndex(words, self._term_keys)

    def preprocess_text(self, text: str) -> MappedText:
        """Normalize and deobfuscate `text` into the form that the model receives."""
        return deobfuscate_text(text, self._spelling_index)

    def find_candidates(self, text: str) -> Iterator[Candidate]:
        """Yield the candidates in `text` in order. Overlaps resolve to the leftmost longest."""
        mapped = self.preprocess_text(text)
        search_text = _replace_punctuation(f" {mapped.text} ")
        matches = self._automaton.find_matches_as_indexes(search_text, overlapping=True)
        if len(matches) > 1:
            matches.sort(key=lambda match: (match[1], -match[2]))
        previous_end = 0
        for _, start, padded_end in matches:
            end = padded_end - 2
            key = _replace_word_joiners(mapped.text[start:end])
            if (
                start >= previous_end
                and key in self._term_keys
                and _is_whole_word(mapped.text, start, key)
            ):
                previous_end = end
                window = extract_window(mapped.text, start, end)
                yield Candidate(*mapped.get_original_span(start, end), key, window)


def _is_whole_word(text: str, start: int, key: str) -> bool:
    """Return False if `key` at `start` is part of a number, compound, shorthand or contraction."""
    if key.isdigit():
        return not _PART_OF_NUMBER.match(text, start)
    if len(key) == 1 and (
        _LETTER_IN_COMPOUND.match(text, start) or _LETTER_IN_SHORTHAND.match(text, start)
    ):
        return False
    return not _CONTRACTION_SUFFIX.match(text, start)
