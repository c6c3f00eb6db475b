"""Posts as one array of word ids, so that counting all occurrences can be vectorized."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from codeword.errors import InputError
from codeword.matching.context_window import Window, extract_window
from codeword.preprocessing.normalization import normalize_text, replace_surrogates
from codeword.preprocessing.offset_mapping import MappedText
from codeword.progress import ProgressCallback
from codeword.results import extract_excerpt

MAX_CORPUS_CHARS = 500_000_000
_SEPARATOR_ID = 0
"""The word id between passages."""

# A link, a handle, a forum name and a compound such as "5-meo-dmt" are each one token.
_TOKEN_PATTERN = re.compile(r"\[url\]|(?:\b[ru]/|@)?\w+(?:-\w+)*(?:'\w{1,2}\b)?|\S")
# Long posts are split, since locating an occurrence tokenizes its whole passage again.
_PASSAGE_PATTERN = re.compile(r".{1,2000}(?!\S)|.{1,2000}", re.DOTALL)


type Positions = NDArray[np.int32]
"""Indices into `Corpus.tokens`."""


class Corpus:
    """The tokenized, deduplicated passages of `texts`.

    Attributes:
        post_count: The number of texts read, including duplicates.
        vocabulary: The word of each word id.
        tokens: The word ids of all passages, with two separators between passages.
        word_counts: The frequency of each word id.
    """

    def __init__(self, texts: Iterable[str], progress: ProgressCallback) -> None:
        self.post_count = 0
        self._passages: list[str] = []
        word_ids: defaultdict[str, int] = defaultdict(count(1).__next__, {"": _SEPARATOR_ID})
        tokens, passage_starts = array("i", [_SEPARATOR_ID, _SEPARATOR_ID]), array("q")
        seen_hashes: set[int] = set()
        for passage in self._split_passages(texts, progress):
            words = _TOKEN_PATTERN.findall(normalize_text(passage).text)
            # Duplicates are dropped, since spam would inflate the occurrence counts.
            if (passage_hash := hash(tuple(words))) not in seen_hashes:
                seen_hashes.add(passage_hash)
                self._passages.append(passage)
                passage_starts.append(len(tokens))
                tokens.extend([*map(word_ids.__getitem__, words), _SEPARATOR_ID, _SEPARATOR_ID])
        self.vocabulary = list(word_ids)
        self.tokens: NDArray[np.int32] = np.frombuffer(tokens, np.int32)
        self.word_counts = np.bincount(self.tokens, minlength=len(self.vocabulary))
        self._passage_starts: NDArray[np.int64] = np.frombuffer(passage_starts, np.int64)

    def _split_passages(self, texts: Iterable[str], progress: ProgressCallback) -> Iterator[str]:
        char_count = 0
        for self.post_count, text in enumerate(texts, 1):
            if (char_count := char_count + len(text)) > MAX_CORPUS_CHARS:
                raise InputError(
                    f"the posts must total at most {MAX_CORPUS_CHARS:,} characters, "
                    f"got {char_count:,} in the first {self.post_count:,}; pass fewer posts"
                )
            yield from _PASSAGE_PATTERN.findall(replace_surrogates(text))
            if self.post_count % 1000 == 0:
                progress("Reading posts", self.post_count, None)

    def get_window(self, position: int, length: int) -> Window:
        """Return the normalized context window of the `length` tokens at `position`."""
        _, normalized, start, end = self._locate_span(position, length)
        return extract_window(normalized.text, start, end)

    def get_excerpt(self, position: int, length: int) -> str:
        """Return the original text of the `length` tokens at `position`, with their context."""
        passage, normalized, start, end = self._locate_span(position, length)
        return extract_excerpt(passage, *normalized.get_original_span(start, end))[1]

    def _locate_span(self, position: int, length: int) -> tuple[str, MappedText, int, int]:
        """Return the passage at `position`, its normalized form, and the span's offsets in that."""
        passage_index = int(np.searchsorted(self._passage_starts, position, "right")) - 1
        passage = self._passages[passage_index]
        offset = position - self._passage_starts[passage_index]
        normalized = normalize_text(passage)
        matches = list(islice(_TOKEN_PATTERN.finditer(normalized.text), offset, offset + length))
        return passage, normalized, matches[0].start(), matches[-1].end()
