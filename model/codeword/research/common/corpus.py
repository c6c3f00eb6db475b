"""Read unlabeled posts, and sample context windows from them."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Self

from codeword.io.hashing import hash_files
from codeword.io.post_reader import read_corpora
from codeword.matching.context_window import Window
from codeword.matching.matcher import TermMatcher
from codeword.progress import ProgressCallback
from codeword.training.data.distant_supervision import sample_ordinary_window
from codeword.training.data.reservoir import KeyedReservoir

split_words = re.compile(r"[a-z0-9]+").findall


@dataclass(frozen=True)
class TextCorpus:
    """The texts of the posts in `paths`, which are read on first use."""

    paths: tuple[Path, ...]
    progress: ProgressCallback
    _texts_by_path: dict[Path, list[str]] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return ", ".join(map(str, self.paths))

    def replace_paths(self, paths: Iterable[Path]) -> Self:
        """Return a corpus of `paths` that shares this one's cache, so a file is read only once."""
        return replace(self, paths=tuple(paths))

    @cached_property
    def content_hash(self) -> str:
        """The hash of the files' contents."""
        return hash_files(self.paths, "")

    @cached_property
    def texts(self) -> list[str]:
        """The texts, shuffled so that any prefix is a uniform sample."""
        texts = [text for path in self.paths for text in self._read_texts(path)]
        Random(0).shuffle(texts)
        return texts

    def sample_occurrences(
        self, term_keys: Iterable[str], max_per_term: int | None = None
    ) -> KeyedReservoir[str]:
        """Sample up to `max_per_term` windows for each of `term_keys`. None keeps all of them."""
        self.progress("Searching the corpus", 0, None)
        matcher = TermMatcher(term_keys)
        reservoir = KeyedReservoir[str](max_per_term or sys.maxsize, Random(0))
        for text in self.texts:
            for candidate in matcher.find_candidates(text):
                reservoir.add(candidate.key, candidate.window)
        return reservoir

    def sample_ordinary_windows(
        self, post_count: int, excluded_terms: Sequence[str]
    ) -> list[Window]:
        """Sample a word's window from each of `post_count` posts, outside `excluded_terms`."""
        rng, excluded_words = Random(0), {word for term in excluded_terms for word in term.split()}
        texts = self.texts[:post_count]
        windows = (sample_ordinary_window(text, excluded_words, rng) for text in texts)
        return list(filter(None, windows))

    def _read_texts(self, path: Path) -> list[str]:
        if path not in self._texts_by_path:
            self._texts_by_path[path] = [post.text for post in read_corpora([path], self.progress)]
        return self._texts_by_path[path]
