"""The preprocessed text around a candidate, which is the input of the model."""

from typing import NamedTuple

# Per side. This is enough to fill the model's token budget, and bounds the cost of one candidate.
_CONTEXT_CHARS = 240


class Window(NamedTuple):
    """A target `word` with its `left` and `right` context. An empty `word` hides the target."""

    left: str
    word: str
    right: str


def extract_window(text: str, start: int, end: int) -> Window:
    """Return the window around the target `text[start:end]`. `text` must be preprocessed."""
    return Window(
        text[max(0, start - _CONTEXT_CHARS) : start],
        text[start:end],
        text[end : end + _CONTEXT_CHARS],
    )
