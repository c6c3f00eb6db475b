"""Sample the windows on which `ReplayLoss` compares a model with its base model."""

from collections.abc import Sequence
from random import Random

from codeword.bundled_data import load_synthetic_labels
from codeword.labels import Label
from codeword.lexicon import Lexicon
from codeword.matching.context_window import Window
from codeword.matching.matcher import TermMatcher
from codeword.training.data.examples import extract_label_window
from codeword.training.data.reservoir import KeyedReservoir


class ReplaySampler:
    """Samples occurrences of the terms in `lexicon` from corpus posts and synthetic posts.

    Up to `sample_size // 2` windows come from the corpora, and about `sample_size` are synthetic.
    """

    def __init__(self, lexicon: Lexicon, sample_size: int, seed: int) -> None:
        self._matcher = TermMatcher(lexicon.entries)
        self._sample_size = sample_size
        self._rng = Random(seed)
        self._reservoir = KeyedReservoir[str](sample_size, self._rng)

    def add_post(self, text: str) -> None:
        """Add the term occurrences in `text` to the reservoir."""
        for candidate in self._matcher.find_candidates(text):
            self._reservoir.add(candidate.key, candidate.window)

    def sample_windows(self) -> list[Window]:
        """Return corpus windows, with frequent terms downweighted, followed by synthetic ones."""
        weights = {key: count**0.5 for key, count in self._reservoir.seen_counts.items()}
        samples = self._reservoir.sample(self._sample_size // 2, weights, self._rng)
        synthetic_windows = extract_windows(load_shuffled_labels()[: self._sample_size + 1])
        return [*(window for _, window in samples), *lengthen_windows(synthetic_windows)]


def load_shuffled_labels() -> list[Label]:
    """Load the bundled synthetic labels in a fixed random order."""
    labels = load_synthetic_labels()
    return Random(0).sample(labels, len(labels))


def extract_windows(labels: Sequence[Label]) -> list[Window]:
    """Return the context window of each of `labels`."""
    matcher = TermMatcher(())
    return [extract_label_window(label, matcher) for label in labels]


def lengthen_windows(windows: Sequence[Window]) -> list[Window]:
    """Surround every second one of `windows` with the texts of two others.

    Synthetic posts are shorter than real posts.
    """
    texts = ["".join(window) for window in windows]
    return [
        Window(f"{texts[index - 1]}. {left}", word, f"{right}. {texts[-index]}")
        if index % 2
        else Window(left, word, right)
        for index, (left, word, right) in enumerate(windows)
    ]
