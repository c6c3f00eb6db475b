"""Build evaluation sets from a slang list or from coded labels, and score predictions on them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from codeword.errors import InputError
from codeword.io.csv_reader import read_strict_rows, unescape_formula
from codeword.io.label_reader import read_labels
from codeword.lexicon import Sense
from codeword.matching.context_window import Window
from codeword.matching.matcher import TermMatcher, to_term_key
from codeword.names import resolve_name, split_meanings
from codeword.research.common.metrics import Estimate, compute_top_k_accuracy
from codeword.research.identification.task import ClozeTask, Probabilities, index_terms
from codeword.training.data.examples import Example, create_labeled_example
from codeword.training.data.taxonomy import PlainNames, group_by_category

type SlangList = dict[str, set[Sense]]
"""The senses of each term key."""


class TopKAccuracy(msgspec.Struct, frozen=True):
    """The accuracy over `count` occurrences or terms."""

    count: int
    accuracy: list[Estimate]
    """Acc@1, Acc@2 and Acc@3."""

    @classmethod
    def from_scores(cls, scores: Probabilities, is_correct: NDArray[np.bool_]) -> Self:
        """Rank each row of `scores`, and compare its top columns with `is_correct`."""
        accuracy = [compute_top_k_accuracy(k, scores, is_correct) for k in (1, 2, 3)]
        return cls(len(is_correct), accuracy)


class IdentificationMetrics(msgspec.Struct, frozen=True):
    """A system's accuracy per occurrence, and per term after summing over its occurrences."""

    by_occurrence: TopKAccuracy = msgspec.field(name="by_use")
    by_term: TopKAccuracy


class EvaluationSet(NamedTuple):
    """The windows on which a system is evaluated, and their correct meanings."""

    windows: list[Window]
    is_correct: NDArray[np.bool_]
    """One row per window and one column per meaning. A row may have several correct meanings."""

    @classmethod
    def from_slang(cls, task: ClozeTask, slang: SlangList, max_per_term: int | None) -> Self:
        """Sample up to `max_per_term` windows of each `slang` term from the corpus of `task`.

        This is the paper's protocol: an occurrence counts whether it is coded or literal.
        """
        senses_by_term = {
            term: senses
            for term, senses in slang.items()
            if senses & task.plain_names.keys() and term not in task.class_index_by_name
        }
        occurrences = task.corpus.sample_occurrences(senses_by_term, max_per_term)
        pairs = [
            (window, senses)
            for term, senses in senses_by_term.items()
            for window in occurrences[term]
        ]
        return cls._from_pairs(task, pairs)

    @classmethod
    def from_examples(cls, task: ClozeTask, examples: Sequence[Example]) -> Self:
        """Select the `examples` whose sense is in `task`, except plain names, which leak it."""
        pairs = [
            (example.window, {example.sense})
            for example in examples
            if example.sense
            and example.sense in task.plain_names
            and example.term not in task.class_index_by_name
        ]
        return cls._from_pairs(task, pairs)

    @classmethod
    def _from_pairs(cls, task: ClozeTask, pairs: Sequence[tuple[Window, set[Sense]]]) -> Self:
        is_correct = [[sense in senses for sense in task.senses] for _, senses in pairs]
        return cls([window for window, _ in pairs], np.array(is_correct, bool))

    def compute_metrics(self, probabilities: Probabilities) -> IdentificationMetrics:
        """Compute the accuracy of `probabilities`, which has one row per window."""
        return IdentificationMetrics(
            TopKAccuracy.from_scores(probabilities, self.is_correct),
            TopKAccuracy.from_scores(
                self._sum_by_term(probabilities), self._sum_by_term(self.is_correct) > 0
            ),
        )

    def compute_majority_baseline(self) -> IdentificationMetrics:
        """Compute the accuracy of always ranking the meanings by how often they are correct."""
        return IdentificationMetrics(
            *(
                TopKAccuracy.from_scores(np.broadcast_to(targets.mean(0), targets.shape), targets)
                for targets in (self.is_correct, self._sum_by_term(self.is_correct) > 0)
            )
        )

    def _sum_by_term(self, values: NDArray[np.floating | np.bool_]) -> Probabilities:
        terms, term_indices = index_terms(self.windows)
        sums = np.zeros((len(terms), values.shape[1]))
        np.add.at(sums, term_indices, values)
        return sums


def read_slang(path: Path, plain_names: PlainNames) -> SlangList:
    """Read the columns `term` and `meanings` of `path`. Each meaning must be in `plain_names`."""
    senses_by_meaning = defaultdict(set)
    for sense in plain_names:
        senses_by_meaning[sense.meaning or ""].add(sense)
    slang: SlangList = defaultdict(set)
    for line_number, cells in read_strict_rows(path, ["term", "meanings"]):
        try:
            if not (term := to_term_key(unescape_formula(cells.get("term", "")))):
                raise InputError("`term` must not be empty")
            for name in split_meanings(cells.get("meanings", "")):
                slang[term] |= senses_by_meaning[resolve_name(name, senses_by_meaning, "meaning")]
        except InputError as error:
            raise InputError(f"{path}, line {line_number}: {error}") from None
    return slang


def read_coded_examples(path: Path, plain_names: PlainNames) -> list[Example]:
    """Read the coded labels in `path` that have a meaning and a category of `plain_names`."""
    labels, categories, matcher = read_labels(path), group_by_category(plain_names), TermMatcher([])
    try:
        return [
            create_labeled_example(label, categories, matcher)
            for label in labels
            if label.coded and label.meaning and label.category in categories
        ]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
