"""Read plain text word lists."""

import re
from collections.abc import Iterator
from pathlib import Path

from codeword.errors import InputError
from codeword.io.line_reader import open_lines, validate_line

_LIST_ITEM = re.compile(r'"([^"]+)"|([^\s,;"][^,;\t\n]*)')
_HEADER_NAMES = {"term", "terms", "word", "words", "phrase", "phrases", "keyword", "keywords"}


def read_word_list(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each word or phrase in `path`.

    Newlines, commas, semicolons and tabs separate items. A header and `# ` comments are skipped.
    """
    with open_lines(path) as lines:
        for line_number, line in lines:
            if reason := validate_line(line):
                raise InputError(f"{lines.name}, line {line_number}: {reason}")
            is_header = line_number == 1 and line.strip().casefold() in _HEADER_NAMES
            if not is_header and not line.startswith("# "):
                for quoted, unquoted in _LIST_ITEM.findall(line):
                    yield line_number, (quoted or unquoted).strip()
