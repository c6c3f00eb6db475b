"""Categories, their meanings and the plain names of each meaning."""

from collections.abc import Set
from pathlib import Path
from typing import NamedTuple, Self

from codeword.errors import InputError
from codeword.io.csv_reader import read_strict_rows
from codeword.io.word_list import read_word_list
from codeword.lexicon import Entry, Lexicon, Sense
from codeword.matching.matcher import to_term_key
from codeword.names import normalize_name

type PlainNames = dict[Sense, list[str]]


class Taxonomy(NamedTuple):
    """The categories and meanings that a training run learns."""

    categories: dict[str, list[str]]
    """The meanings of each category. A category may have none."""
    plain_names: PlainNames

    @classmethod
    def from_plain_names(cls, plain_names: PlainNames) -> Self:
        """Create the taxonomy of every sense in `plain_names`."""
        return cls(group_by_category(plain_names), plain_names)

    def filter_senses(self, senses: Set[Sense]) -> Self:
        """Keep the meanings in `senses`, and the category of each sense, even without a meaning."""
        plain_names = {sense: names for sense, names in self.plain_names.items() if sense in senses}
        categories = group_by_category(plain_names)
        for category in self.categories:
            if Sense(category, None) in senses:
                categories.setdefault(category, [])
        return type(self)(categories, plain_names)

    def build_plain_name_lexicon(self) -> Lexicon:
        """Return a lexicon whose terms are the plain names."""
        return Lexicon.from_entries(
            Entry(name, frozenset({sense}))
            for sense, names in self.plain_names.items()
            for name in names
        )


def read_plain_names(path: Path, paper_only: bool = False) -> PlainNames:
    """Read the meanings table at `path`. Each column ending in `names` has `;`-separated names.

    With `paper_only`, a table that has a `paper_names` column yields only that column's names.
    """
    plain_names: PlainNames = {}
    paper_names: PlainNames = {}
    for line_number, cells in read_strict_rows(path, ["category", "meaning"]):
        category, meaning = (
            normalize_name(cells.get(column, "")) for column in ("category", "meaning")
        )
        if not category or not meaning:
            empty_column = "meaning" if category else "category"
            raise InputError(f"{path}, line {line_number}: `{empty_column}` must not be empty")
        sense = Sense(category, meaning)
        joined_names = ";".join(cell for column, cell in cells.items() if column.endswith("names"))
        plain_names[sense] = _split_term_keys(joined_names) or [to_term_key(meaning)]
        if names := _split_term_keys(cells.get("paper_names", "")):
            paper_names[sense] = names
    return paper_names if paper_only and paper_names else plain_names


def read_plain_name_list(path: Path, category: str) -> PlainNames:
    """Read the word list at `path`, in which each plain name is a meaning of `category`."""
    if not normalize_name(category):
        raise InputError(f"the category name must not be blank, got {category!r}")
    names = filter(None, (to_term_key(word) for _, word in read_word_list(path)))
    plain_names = {Sense(normalize_name(category), normalize_name(name)): [name] for name in names}
    if not plain_names:
        raise InputError(f"{path} must list at least 1 plain name, got 0")
    return plain_names


def group_by_category(plain_names: PlainNames) -> dict[str, list[str]]:
    """Return the meanings in `plain_names` by category."""
    categories: dict[str, list[str]] = {}
    for category, meaning in plain_names:
        categories.setdefault(category, []).append(meaning or "")
    return categories


def _split_term_keys(joined_names: str) -> list[str]:
    return [key for name in joined_names.split(";") if (key := to_term_key(name))]
