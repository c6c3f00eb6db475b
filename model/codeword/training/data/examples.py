"""Convert labels to training examples, and examples to class indices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codeword.labels import Label
from codeword.lexicon import Categories, Sense
from codeword.matching.context_window import Window, extract_window
from codeword.matching.matcher import TermMatcher, to_term_key

_CONTEXT_CHARS = 400


class Example(NamedTuple):
    """A context window with its target class."""

    window: Window
    sense: Sense | None
    """None is the literal class."""
    source: str | None = None
    post: str | None = None

    @property
    def term(self) -> str:
        """The term key of the window's word."""
        return to_term_key(self.window.word)


def extract_label_window(label: Label, matcher: TermMatcher) -> Window:
    """Return the window around the span of `label`, preprocessed by `matcher`."""
    text, start, end = label.text, label.start, label.end
    left, right = text[max(0, start - _CONTEXT_CHARS) : start], text[end : end + _CONTEXT_CHARS]
    left, word, right = (
        matcher.preprocess_text(part).text for part in (left, text[start:end], right)
    )
    return extract_window(left + word + right, len(left), len(left) + len(word))


def create_labeled_example(label: Label, categories: Categories, matcher: TermMatcher) -> Example:
    """Convert `label` with `matcher`, raising `InputError` if its sense is not in `categories`."""
    label = label.resolve_names(categories)
    sense = Sense(label.category, label.meaning) if label.category else None
    return Example(extract_label_window(label, matcher), sense, label.source, label.post_group)


def encode_targets(
    examples: Sequence[Example], classes: Sequence[Sense | None]
) -> NDArray[np.intp]:
    """Return the index in `classes` of the sense of each of `examples`."""
    class_indices = {sense: index for index, sense in enumerate(classes)}
    return np.array([class_indices[example.sense] for example in examples])
