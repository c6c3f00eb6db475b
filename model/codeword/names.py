"""Normalize and resolve the names of categories and meanings."""

from collections.abc import Collection
from difflib import get_close_matches

from codeword.errors import InputError


def split_meanings(cell: str) -> list[str]:
    """Split `cell` at commas and semicolons, dropping blank items."""
    return [meaning for meaning in cell.replace(",", ";").split(";") if meaning.strip()]


def normalize_name(name: str) -> str:
    """Return the canonical form of `name`: "Crack Cocaine" becomes `crack-cocaine`."""
    return "-".join(name.casefold().split())


def resolve_name(name: str, valid_names: Collection[str], name_type: str) -> str:
    """Return the canonical form of `name`, which must be in `valid_names`.

    Raises:
        InputError: It is not. The message includes `name_type`, such as "category".
    """
    name = normalize_name(name)
    if name in valid_names:
        return name
    if close_matches := get_close_matches(name[:100], valid_names, n=1):
        hint = f"did you mean {close_matches[0]!r}?"
    else:
        hint = f"expected one of: {', '.join(valid_names)}" if valid_names else "the model has none"
    raise InputError(f"unknown {name_type} {name[:40]!r}; {hint}")
