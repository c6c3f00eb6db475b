"""Convert verdicts to training examples and new lexicon entries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

from codeword.errors import InputError
from codeword.io.label_reader import read_labels
from codeword.labels import Label
from codeword.lexicon import Categories, Entry, Lexicon
from codeword.matching.context_window import Window
from codeword.matching.matcher import TermMatcher, to_term_key
from codeword.training.data.examples import Example, create_labeled_example
from codeword.training.data.replay_sampling import extract_windows
from codeword.training.trained_model import TrainedModel

_MIN_POST_COUNT = 8
_MAX_VERDICT_COUNT = 100_000
_VALIDATION_FRACTION = 0.25
_CODED_SUBSTITUTION_PROBABILITY = 0.8
_MIN_LITERAL_RATIO = 0.5


def get_term_key(label: Label) -> str:
    """Return the key of the term of `label`, which defaults to the text of its span."""
    return to_term_key(label.term or label.text[label.start : label.end])


class VerdictDataset:
    """The verdicts in `paths` for `base_model`, with `synthetic_labels` for augmentation."""

    def __init__(
        self, paths: Sequence[Path], base_model: TrainedModel, synthetic_labels: Sequence[Label]
    ) -> None:
        self._categories = categories = base_model.config.categories
        self.labels = _read_verdicts(paths, categories)
        base_lexicon, plain_names = base_model.load_lexicon(), base_model.load_plain_names()
        known_terms = plain_names.merge(base_lexicon)
        new_lexicon = Lexicon.from_entries(
            Entry.from_row(get_term_key(label), label.category, label.meaning or "", categories)
            for label in self.labels
            if label.category and not known_terms.has_term(get_term_key(label), label.category)
        )
        self.lexicon = base_lexicon.merge(new_lexicon)
        """The base model's lexicon, plus each term that has a coded verdict."""
        self.evaluation_lexicon = plain_names.merge(self.lexicon)
        """`lexicon` and the plain names. Compared models share it, so only their weights differ."""
        self.new_terms = sorted(new_lexicon.entries)
        self._matcher = TermMatcher(self.lexicon.entries)
        self._windows_by_category: defaultdict[str | None, list[Window]] = defaultdict(list)
        for label, window in zip(synthetic_labels, extract_windows(synthetic_labels), strict=True):
            self._windows_by_category[label.category].append(window)

    def split_train_validation(self) -> tuple[list[Label], list[Label]]:
        """Split `labels` into training and validation sets, grouped by post to prevent leakage."""
        post_keys = sorted(set(map(_get_post_key, self.labels)))
        if len(post_keys) < _MIN_POST_COUNT:
            raise InputError(
                f"verdicts must cover at least {_MIN_POST_COUNT} distinct posts, "
                f"got {len(post_keys)}"
            )
        validation_count = int(len(post_keys) * _VALIDATION_FRACTION)
        validation_keys = set(Random(0).sample(post_keys, validation_count))
        return (
            [label for label in self.labels if _get_post_key(label) not in validation_keys],
            [label for label in self.labels if _get_post_key(label) in validation_keys],
        )

    def create_examples(self, labels: Sequence[Label]) -> list[Example]:
        """Convert `labels` to training examples."""
        return [create_labeled_example(label, self._categories, self._matcher) for label in labels]

    def substitute_terms(self, examples: Sequence[Example], rng: Random) -> list[Example]:
        """Substitute the new terms in `examples` into synthetic windows sampled with `rng`.

        A few verdicts cover too few contexts. A term whose verdicts are nearly all coded also gets
        literal examples, or it would be flagged everywhere.
        """
        counts = Counter((example.term, example.sense is not None) for example in examples)
        augmented = []
        for example in examples:
            if not example.sense or example.term not in self.new_terms:
                continue
            literal_ratio = counts[example.term, False] / counts[example.term, True]
            for sense, probability in (
                (example.sense, _CODED_SUBSTITUTION_PROBABILITY),
                (None, _MIN_LITERAL_RATIO - literal_ratio),
            ):
                windows = self._windows_by_category[sense.category if sense else None]
                if windows and rng.random() < probability:
                    window = rng.choice(windows)._replace(word=example.window.word)
                    augmented.append(Example(window, sense))
        return augmented


def _read_verdicts(paths: Sequence[Path], categories: Categories) -> list[Label]:
    """Return the last verdict on each occurrence in `paths`."""
    verdicts: dict[object, Label] = {}
    for path in paths:
        labels = read_labels(path)
        try:
            verdicts |= {label.occurrence_key: label.resolve_names(categories) for label in labels}
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    if len(verdicts) > _MAX_VERDICT_COUNT:
        raise InputError(
            f"adapt accepts at most {_MAX_VERDICT_COUNT:,} verdicts, got {len(verdicts):,}; "
            "train a model on them instead"
        )
    return list(verdicts.values())


def _get_post_key(label: Label) -> tuple[str, str]:
    return label.source or "", label.post_group
