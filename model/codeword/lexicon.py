"""The terms to match, with the categories and meanings that each may have."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from codeword.errors import InputError
from codeword.matching.matcher import to_term_key
from codeword.names import resolve_name, split_meanings

MAX_TERM_CHARS = 100
_NON_PUNCTUATION = re.compile(r"[a-z0-9]|[^\x00-\x7f]")

type Categories = Mapping[str, Collection[str]]
"""A model's meanings, keyed by category."""


class Sense(NamedTuple):
    """What a coded term denotes. A `meaning` of None is any other meaning in `category`."""

    category: str
    meaning: str | None


class Entry(NamedTuple):
    """A lexicon term and its senses."""

    term: str
    senses: frozenset[Sense]

    @classmethod
    def from_row(cls, term: str, category: str, meanings: str, categories: Categories) -> Self:
        """Create an entry from the `term`, `category` and `meanings` cells of a lexicon row.

        Raises:
            InputError: `term` is empty or too long, or a name is not in `categories`.
        """
        if len(term) > MAX_TERM_CHARS:
            raise InputError(
                f"the term must have at most {MAX_TERM_CHARS} characters, got {len(term):,}"
            )
        if not _NON_PUNCTUATION.search(to_term_key(term)):
            raise InputError("the term is empty or contains only punctuation")
        category = resolve_name(category, categories, "category")
        senses = frozenset(
            Sense(category, resolve_name(meaning, categories[category], f"{category} meaning"))
            for meaning in split_meanings(meanings)
        )
        senses = _intern_senses(senses or frozenset({Sense(category, None)}))
        return cls(term.strip().lower(), senses)


@lru_cache(maxsize=4096)
def _intern_senses(senses: frozenset[Sense]) -> frozenset[Sense]:
    """Return the cached set equal to `senses`. A large lexicon has few distinct sets."""
    return senses


@dataclass(frozen=True)
class Lexicon:
    """An immutable collection of entries and allowed phrases."""

    entries: Mapping[str, Entry]
    """The entries, keyed by `to_term_key(term)`."""
    allowed_phrases: frozenset[str] = frozenset()
    """The term keys of the allowed phrases, inside which nothing is flagged."""

    @classmethod
    def from_entries(cls, entries: Iterable[Entry]) -> Self:
        """Create a lexicon from `entries`, combining the senses of those with the same term key."""
        entries_by_key: dict[str, Entry] = {}
        for entry in entries:
            key = to_term_key(entry.term)
            existing = entries_by_key.get(key)
            entries_by_key[key] = (
                Entry(existing.term, existing.senses | entry.senses) if existing else entry
            )
        return cls(entries_by_key)

    def has_term(self, term: str, category: str | None = None) -> bool:
        """Return whether `term` has a sense in `category`, or in any category if that is None."""
        entry = self.entries.get(to_term_key(term))
        return any(category in (None, sense.category) for sense in (entry.senses if entry else ()))

    @cached_property
    def category_senses(self) -> frozenset[Sense]:
        """`Sense(category, None)` for each category that has at least one term."""
        senses = (sense for entry in self.entries.values() for sense in entry.senses)
        return frozenset(Sense(category, None) for category, _ in senses)

    def merge(self, overlay: "Lexicon") -> Self:
        """Return a copy that also has the entries of `overlay`.

        Where both list a term in the same category, the meanings in `overlay` take precedence.
        """
        entries = {**self.entries, **overlay.entries}
        for key in self.entries.keys() & overlay.entries.keys():
            term, senses = overlay.entries[key]
            overridden_categories = {sense.category for sense in senses}
            inherited_senses = {
                sense
                for sense in self.entries[key].senses
                if sense.category not in overridden_categories
            }
            entries[key] = Entry(term, senses | inherited_senses)
        return replace(self, entries=entries)

    def filter_categories(self, categories: Collection[str]) -> Self:
        """Return a copy that has only the senses in `categories`.

        Terms left with no sense remain, so that "blow job" still suppresses a match of "blow".
        """
        entries = {
            key: Entry(term, frozenset(sense for sense in senses if sense.category in categories))
            for key, (term, senses) in self.entries.items()
        }
        return replace(self, entries=entries)

    def add_allowed_phrases(self, phrases: Iterable[str]) -> Self:
        """Return a copy that also allows `phrases`, ignoring empty ones."""
        return replace(
            self,
            allowed_phrases=self.allowed_phrases.union(filter(None, map(to_term_key, phrases))),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the terms, senses and allowed phrases, independent of file order and layout."""
        rows = sorted(
            f"{term}\t{category}\t{meaning or ''}"
            for term, senses in self.entries.values()
            for category, meaning in senses
        )
        return hashlib.sha256(
            "\n".join([*rows, *sorted(self.allowed_phrases)]).encode()
        ).hexdigest()[:12]
