"""Read the euphemistic and literal senses of each term."""

from pathlib import Path
from typing import NamedTuple

from codeword.errors import InputError
from codeword.io.csv_reader import read_strict_rows
from codeword.matching.matcher import to_term_key

_BUNDLED_SENSES_PATH = Path(__file__).with_name("senses.csv")


class TermSenses(NamedTuple):
    """The paraphrases of a term, for each label. The field names are CSV columns."""

    euphemistic: list[str]
    literal: list[str]


def read_senses(overrides_path: Path | None = None) -> dict[str, TermSenses]:
    """Return the senses by term key. A term in `overrides_path` replaces its bundled entry."""
    bundled_senses = _read_senses_file(_BUNDLED_SENSES_PATH)
    return bundled_senses | (_read_senses_file(overrides_path) if overrides_path else {})


def _read_senses_file(path: Path) -> dict[str, TermSenses]:
    senses_by_term: dict[str, TermSenses] = {}
    for line_number, cells in read_strict_rows(path, ["term", "euphemistic"]):
        if not (term := to_term_key(cells.get("term", ""))):
            raise InputError(f"{path}, line {line_number}: `term` must not be empty")
        senses = senses_by_term.setdefault(term, TermSenses([], []))
        for column, phrases in zip(TermSenses._fields, senses, strict=True):
            phrases += filter(None, map(str.strip, cells.get(column, "").split(";")))
    return senses_by_term
