"""Parse, read and write passages with one marked phrase, as in `He <passed away> in May.`."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from codeword.errors import InputError
from codeword.io.csv_reader import escape_formula, read_strict_rows, unescape_formula
from codeword.matching.context_window import Window
from codeword.matching.matcher import to_term_key

_MARKED_PHRASE = re.compile(r"<([^<>\s](?:[^<>]{0,198}[^<>\s])?) ?>")
_REDACTION = re.compile(r"(?:@ ){2,}@?")  # the FigLang corpus's placeholder for omitted words
_LABEL_VALUES = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "euphemistic"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "literal"], False),
}


class Passage(NamedTuple):
    """A labeled example: a marked phrase in its context."""

    window: Window
    euphemistic: bool

    @property
    def term(self) -> str:
        """The term key of the marked phrase."""
        return to_term_key(self.window.word)


def parse_marked_phrase(text: str) -> Window:
    """Split `text` at its `<marked phrase>`. Raise `InputError` unless it has exactly one."""
    text = " ".join(_REDACTION.sub("... ", text).split())
    matches = list(_MARKED_PHRASE.finditer(text))
    if len(matches) != 1:
        raise InputError(
            f"the text must mark exactly 1 phrase, as in 'he <passed away>', got {len(matches)}"
        )
    [match] = matches
    return Window(text[: match.start()], match[1], text[match.end() :])


def format_marked_phrase(window: Window) -> str:
    """Return the text of `window`, with its phrase in angle brackets."""
    return f"{window.left}<{window.word}>{window.right}"


def read_passages(path: Path) -> list[Passage]:
    """Read the columns `utterance` and `label` of `path`, which must have at least one row."""
    passages = list(_read_labeled_rows(path, "label"))
    if not passages:
        raise InputError(f"{path} must contain at least 1 row, got 0")
    return passages


def apply_verdicts(passages: Sequence[Passage], review_file: Path | None) -> list[Passage]:
    """Relabel `passages` from the column `label_new` of `review_file`, ignoring its other rows."""
    verdicts = dict(_read_labeled_rows(review_file, "label_new")) if review_file else {}
    return [Passage(window, verdicts.get(window, label)) for window, label in passages]


def _read_labeled_rows(path: Path, label_column: str) -> Iterator[Passage]:
    for line_number, cells in read_strict_rows(path, ["utterance", label_column]):
        label = cells.get(label_column, "").strip().casefold()
        try:
            if label not in _LABEL_VALUES:
                # The value is not quoted, since in a misaligned row it is the text of a post.
                raise InputError(f"`{label_column}` must be 1 (euphemistic) or 0 (literal)")
            window = parse_marked_phrase(unescape_formula(cells.get("utterance", "")))
            yield Passage(window, _LABEL_VALUES[label])
        except InputError as error:
            raise InputError(f"{path}, line {line_number}: {error}") from None


def write_passages(path: Path, passages: Iterable[Passage], for_review: bool = False) -> None:
    """Write `passages` to `path` as CSV. `for_review` copies each label to `label_new`."""
    label_columns = ["label", "label_new"] if for_review else ["label"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["utterance", *label_columns])
        for window, label in passages:
            utterance = escape_formula(format_marked_phrase(window))
            writer.writerow([utterance, *[int(label)] * len(label_columns)])
