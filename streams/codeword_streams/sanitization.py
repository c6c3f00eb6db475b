"""Remove terminal control characters from untrusted text."""

import re

# Control characters can inject terminal escape sequences, and bidi marks can reorder a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]+")


def sanitize_text(text: str) -> str:
    """Replace each run of control characters and bidi marks in `text` with one space."""
    return _UNPRINTABLE.sub(" ", text)
