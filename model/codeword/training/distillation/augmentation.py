"""Recombine real windows into new ones, so that the teacher labels more than the posts contain."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from codeword.matching.context_window import Window

_MIN_UNCERTAINTY = 0.03
_TERM_SUBSTITUTION_PROBABILITY = 0.3


def augment_windows(windows: Sequence[Window], scores: Sequence[float], count: int) -> list[Window]:
    """Return up to `count` new windows, each one of `windows` with its term or one side replaced.

    Sampling favors rare terms, and windows whose value in `scores` is uncertain.
    """
    rng = Random(0)
    word_counts = Counter(window.word for window in windows)
    weights = [
        (_MIN_UNCERTAINTY + score * (1 - score)) / word_counts[window.word] ** 0.5
        for window, score in zip(windows, scores, strict=True)
    ]
    windows_by_word = defaultdict(list)
    for window in windows:
        windows_by_word[window.word].append(window)

    def augment_window(window: Window, term_source: Window) -> Window:
        if rng.random() < _TERM_SUBSTITUTION_PROBABILITY:
            return window._replace(word=term_source.word)
        context_source = rng.choice(windows_by_word[window.word])
        return rng.choice(
            [window._replace(left=context_source.left), window._replace(right=context_source.right)]
        )

    samples, term_sources = (rng.choices(windows, weights, k=count) for _ in range(2))
    augmented = dict.fromkeys(map(augment_window, samples, term_sources))
    originals = set(windows)
    return [window for window in augmented if window not in originals]
