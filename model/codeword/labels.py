"""Labeled examples for training and evaluation."""

from typing import Self

import msgspec
from msgspec.structs import replace

from codeword.lexicon import Categories
from codeword.names import resolve_name


class Label(msgspec.Struct, frozen=True, omit_defaults=True):
    """An excerpt in which the span `text[start:end]` is labeled as coded or literal."""

    text: str
    start: int
    end: int
    coded: bool
    category: str | None = None
    meaning: str | None = None
    post: str | int | None = None
    """The ID of the excerpt's post. Excerpts of one post are never split for validation."""
    source: str | None = None
    unseen: bool = False
    """Whether the term had no labeled example in training."""
    term: str | None = None
    overrules: bool = False
    """Whether this label replaces earlier labels of the same occurrence, as a verdict does."""

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end <= len(self.text):
            raise ValueError(
                f"`start` and `end` must satisfy 0 <= start < end <= {len(self.text)} "
                f"(the length of `text`), got {self.start} and {self.end}"
            )
        if self.coded and not self.category:
            raise ValueError("`category` is required when `coded` is true")

    def resolve_names(self, categories: Categories) -> Self:
        """Return a copy whose category and meaning are the canonical names in `categories`.

        Both are None for a literal label. An unknown name raises `InputError`.
        """
        if not self.coded:
            return replace(self, category=None, meaning=None)
        category = resolve_name(self.category or "", categories, "category")
        meaning = self.meaning and resolve_name(self.meaning, categories[category], "meaning")
        return replace(self, category=category, meaning=meaning or None)

    @property
    def occurrence_key(self) -> tuple[str, int, int]:
        """The key that all labels of one term occurrence have in common."""
        return self.text, self.start, self.end

    @property
    def post_group(self) -> str:
        """The grouping key for the validation split: `post`, or `text` if `post` is None."""
        return self.text if self.post is None else str(self.post)
