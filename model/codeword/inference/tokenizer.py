"""Tokenize context windows as `[CLS] left [MASK] word right [SEP]`.

With an empty word, this is a plain cloze input. Otherwise attention fuses the word and the mask.
"""

import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from codeword.inference.identity_terms import compile_word_pattern
from codeword.matching.context_window import Window
from codeword.models.config import TOKENIZER_FILE, TokenLayout
from codeword.models.token_batch import TokenBatch

_WORD_CACHE_SIZE = 50_000
_REMOVAL_MARKER = chr(sys.maxunicode)  # larger than any token id


class WindowTokenizer:
    """Encodes context windows as token batches.

    Internally a token sequence is a `str` with one code point per id, so the inner loops run in C.
    """

    def __init__(self, model_directory: Path, layout: TokenLayout) -> None:
        tokenizer: Any = Tokenizer.from_file(str(model_directory / TOKENIZER_FILE))
        # From tokenizers 1.0 on, only a compiled tokenizer can encode.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._layout = layout
        self._identity_pattern = compile_word_pattern(layout.identity_terms.split())
        # No token spans a space, so tokens can be cached by word.
        self._get_target_tokens = lru_cache(_WORD_CACHE_SIZE)(self._tokenize_text)
        self._get_context_tokens = lru_cache(_WORD_CACHE_SIZE)(self._tokenize_context_word)
        self._a_token, self._an_token = self._tokenize_text("a"), self._tokenize_text("an")

    def encode(self, windows: Iterable[Window]) -> TokenBatch:
        """Encode `windows` as one batch, truncated and padded to the layout's width."""
        layout, token_budget = self._layout, self._layout.context_tokens
        start, mask, separator = map(chr, (layout.start, layout.mask, layout.separator))
        rows: list[str] = []
        offsets: list[int] = []
        for left_text, word, right_text in windows:
            left, right = self._tokenize_context(left_text.split(), right_text.split())
            # Each side gets half of the budget, plus what the other side does not use.
            left = left[-max(token_budget // 2, token_budget - len(right)) :]
            target = mask + self._get_target_tokens(word)[: layout.word_tokens]
            row = f"{start}{left}{target}{right[: token_budget - len(left)]}{separator}"
            rows.append(row.ljust(layout.width, chr(layout.padding)))
            offsets += (1 + len(left), 1 + len(left) + len(target), len(row))
        tokens = np.array(rows, f"U{layout.width}").view(np.int32).reshape(-1, layout.width)
        target_starts, target_ends, lengths = np.array(offsets, np.int32).reshape(-1, 3).T
        columns = np.arange(layout.width)
        target_mask = (target_starts[:, None] <= columns) & (columns < target_ends[:, None])
        return TokenBatch(tokens, target_mask, lengths)

    def count_tokens(self, word: str) -> int:
        """Return the number of subword tokens in `word`."""
        return len(self._tokenize_text(word))

    def _tokenize_context(self, left_words: list[str], right_words: list[str]) -> tuple[str, str]:
        token_budget, get_tokens = self._layout.context_tokens, self._get_context_tokens
        # Each word has at least one token, so more distant words cannot fit in the budget.
        max_left_words = max(token_budget // 2, token_budget - len(right_words))
        max_right_words = max(token_budget - token_budget // 2, token_budget - len(left_words))
        left = "".join(map(get_tokens, left_words[-max_left_words:]))
        right = "".join(map(get_tokens, right_words[:max_right_words]))
        if _REMOVAL_MARKER in left or _REMOVAL_MARKER in right:
            return (
                self._tokenize_without_identity_terms(left_words),
                self._tokenize_without_identity_terms(right_words),
            )
        return left, right

    def _tokenize_without_identity_terms(self, words: list[str]) -> str:
        tokens = "".join(map(self._get_context_tokens, words))
        # "an" becomes "a", since it would reveal that the removed word started with a vowel.
        tokens = tokens.replace(self._an_token + _REMOVAL_MARKER, self._a_token)
        return tokens.replace(_REMOVAL_MARKER, "")

    def _tokenize_context_word(self, word: str) -> str:
        """Tokenize `word` without identity terms, prefixing a marker if it starts with one."""
        tokens = self._tokenize_text(self._identity_pattern.sub(" ", word))
        return _REMOVAL_MARKER + tokens if self._identity_pattern.match(word) else tokens

    def _tokenize_text(self, text: str) -> str:
        # Normalized text is lowercase, so a post cannot inject "[MASK]" or "[SEP]".
        return "".join(map(chr, self._tokenizer.encode(text, add_special_tokens=False).ids))
