"""The self-supervised cloze task of every system: predict the meaning of a masked plain name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codeword.errors import InputError
from codeword.lexicon import Sense
from codeword.matching.context_window import Window
from codeword.matching.matcher import to_term_key
from codeword.research.common.corpus import TextCorpus
from codeword.training.data.reservoir import KeyedReservoir
from codeword.training.data.taxonomy import PlainNames

_VALIDATION_FRACTION = 0.2

type Probabilities = NDArray[np.floating]
"""One row per window and one column per meaning. A row may be scaled down by its weight."""
type Predictor = Callable[[Sequence[Window]], Probabilities]


class ClozeExamples(NamedTuple):
    """The windows of plain names, and their meanings."""

    windows: list[Window]
    class_indices: NDArray[np.intp]
    """Column indices of `Probabilities`."""


def index_terms(windows: Sequence[Window]) -> tuple[list[str], NDArray[np.intp]]:
    """Return the distinct term keys of `windows`, and each window's index into them."""
    term_keys = [to_term_key(window.word) for window in windows]
    terms, term_indices = np.unique(term_keys, return_inverse=True)
    return terms.tolist(), term_indices


@dataclass(frozen=True)
class ClozeTask:
    """The classes to predict, and the corpora from which the examples are sampled."""

    plain_names: PlainNames
    corpus: TextCorpus
    background: TextCorpus

    @cached_property
    def senses(self) -> list[Sense]:
        """The classes, in index order."""
        return list(self.plain_names)

    @cached_property
    def class_index_by_name(self) -> dict[str, int]:
        """The class index of each plain name."""
        name_lists = self.plain_names.values()
        return {name: index for index, names in enumerate(name_lists) for name in names}

    @cached_property
    def name_occurrences(self) -> KeyedReservoir[str]:
        """Every window of every plain name in `corpus`."""
        return self.corpus.sample_occurrences(self.class_index_by_name)

    @cached_property
    def most_frequent_names(self) -> list[str]:
        """The most frequent plain name of each meaning."""
        counts = self.name_occurrences.seen_counts
        return [max(names, key=counts.__getitem__) for names in self.plain_names.values()]

    def split_train_validation(
        self, seed: int, examples_per_meaning: int | None = None
    ) -> tuple[ClozeExamples, ClozeExamples]:
        """Shuffle the examples with `seed`, and split them into training and validation sets.

        The training set is truncated to a mean of `examples_per_meaning`, unless that is None.
        """
        examples = [
            (window, class_index)
            for name, class_index in self.class_index_by_name.items()
            for window in self.name_occurrences[name]
        ]
        Random(seed).shuffle(examples)
        validation_count = int(_VALIDATION_FRACTION * len(examples))
        max_training_count = examples_per_meaning and examples_per_meaning * len(self.senses)
        training, validation = (
            ClozeExamples([window for window, _ in split], np.array([index for _, index in split]))
            for split in (
                examples[validation_count:][:max_training_count],
                examples[:validation_count],
            )
        )
        meaning_count = len(set(training.class_indices))
        if validation_count < 2 or meaning_count < 2:
            raise InputError(
                f"{self.corpus} must contain at least 10 occurrences of plain names, with at "
                f"least 2 meanings in the training split; got {len(examples)} and {meaning_count}"
            )
        return training, validation

    def sample_negative_windows(self, corpus_count: int, background_count: int) -> list[Window]:
        """Sample windows of words that are not plain names.

        They come from `corpus_count` posts of `corpus` and `background_count` of `background`.
        """
        names = list(self.class_index_by_name)
        windows = self.corpus.sample_ordinary_windows(corpus_count, names)
        windows += self.background.sample_ordinary_windows(background_count, names)
        if not windows:
            raise InputError(
                f"{self.corpus} or the background corpus must contain words other than plain "
                "names, to sample negative examples from; got 0 examples"
            )
        return windows
