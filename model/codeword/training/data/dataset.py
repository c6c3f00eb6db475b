"""Load the dataset that a `TrainingConfig` specifies."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from codeword.errors import InputError
from codeword.io.label_reader import read_labels
from codeword.io.lexicon_file import load_lexicon
from codeword.io.post_reader import read_corpora
from codeword.io.word_list import read_word_list
from codeword.labels import Label
from codeword.lexicon import Categories, Lexicon, Sense
from codeword.matching.context_window import Window
from codeword.matching.matcher import TermMatcher, to_term_key
from codeword.progress import ProgressCallback
from codeword.training.config import TrainingConfig
from codeword.training.data.distant_supervision import DistantSampler
from codeword.training.data.examples import Example, create_labeled_example
from codeword.training.data.replay_sampling import ReplaySampler
from codeword.training.data.span_annotations import SpanAnnotations
from codeword.training.data.splits import DatasetSplits, is_held_out_source, split_examples
from codeword.training.data.taxonomy import Taxonomy, read_plain_name_list, read_plain_names
from codeword.training.trained_model import TrainedModel

log = logging.getLogger(__name__)

_MAX_BACKGROUND_POST_COUNT = 15_000
_MIN_PLAIN_NAME_OCCURRENCE_COUNT = 50


@dataclass(frozen=True)
class TrainingDataset:
    """The data of one training run."""

    lexicon: Lexicon
    taxonomy: Taxonomy
    splits: DatasetSplits
    distant_sampler: DistantSampler
    background_texts: list[str]
    """Background posts from the held-out sources, for selecting thresholds."""
    replay_windows: list[Window]
    """The inputs of `ReplayLoss`. Empty without a base model."""


def load_dataset(
    training_config: TrainingConfig, base_model: TrainedModel | None, progress: ProgressCallback
) -> TrainingDataset:
    """Load the files in `training_config`, reading the corpora once and reporting to `progress`.

    With labels, the taxonomy keeps only the senses that an example or a lexicon term uses. With
    `base_model`, the dataset includes replay windows for that model's terms.
    """
    labels_path, seed = training_config.labels, training_config.seed
    taxonomy = _load_taxonomy(training_config, base_model)
    lexicon = _load_training_lexicon(training_config, taxonomy.categories)
    builder = _ExampleBuilder(training_config, taxonomy.categories, lexicon)
    primary = builder.build_examples(read_labels(labels_path), labels_path) if labels_path else []
    extra: list[Example] = []
    for path in training_config.extra_labels:
        extra += builder.build_examples(read_labels(path), path)
    annotations = SpanAnnotations(training_config.span_annotations)

    if primary:
        # Which annotations become examples is known only after the corpora are read.
        annotated_senses = annotations.collect_senses()
        taxonomy = taxonomy.filter_senses(
            _collect_senses(primary + extra, lexicon) | annotated_senses
        )
    distant_sampler = DistantSampler(lexicon, taxonomy.plain_names, seed)
    replay_sampler = base_model and ReplaySampler(
        base_model.load_lexicon(), training_config.distant_example_count // 2, seed
    )
    background_texts = []
    corpus_groups = (training_config.corpora, False), (training_config.background, True)
    for paths, is_background in corpus_groups:
        for post in read_corpora(paths, progress):
            extra += builder.build_examples(annotations.pop_labels(post), "span annotations")
            if post.source in training_config.excluded_sources:
                continue
            if replay_sampler:
                replay_sampler.add_post(post.text)
            if not is_background:
                distant_sampler.add_corpus_post(post.text)
            elif is_held_out_source(post.source):
                background_texts.append(post.text)
            else:
                distant_sampler.add_background_post(post.text)
    if annotations.unmatched_count:
        log.warning("span annotations match no post: count=%d", annotations.unmatched_count)

    if primary:
        taxonomy = taxonomy.filter_senses(_collect_senses(primary + extra, lexicon))
        distant_sampler.retain_senses(taxonomy.plain_names)
    if not labels_path:
        primary = _sample_distant_dataset(distant_sampler, training_config)
    splits = split_examples(primary, extra)
    _validate_splits(splits, labels_path or "the corpora")
    log.info("dataset split: training=%d validation=%d withheld=%d", *map(len, splits))
    background_count = min(len(background_texts), _MAX_BACKGROUND_POST_COUNT)
    return TrainingDataset(
        lexicon,
        taxonomy,
        splits,
        distant_sampler,
        Random(seed).sample(background_texts, background_count),
        replay_sampler.sample_windows() if replay_sampler else [],
    )


class _ExampleBuilder:
    """Converts labels to examples, omitting the excluded sources and terms."""

    def __init__(
        self, training_config: TrainingConfig, categories: Categories, lexicon: Lexicon
    ) -> None:
        self._categories = categories
        self._matcher = TermMatcher(lexicon.entries)
        self._excluded_sources = training_config.excluded_sources
        self._excluded_terms = {
            to_term_key(word)
            for path in training_config.excluded_term_files
            for _, word in read_word_list(path)
        }

    def build_examples(self, labels: Iterable[Label], origin: object) -> list[Example]:
        """Convert `labels`, and name `origin` in the error for an unknown category or meaning."""
        try:
            examples = [
                create_labeled_example(label, self._categories, self._matcher)
                for label in labels
                if label.source not in self._excluded_sources
            ]
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        return [example for example in examples if example.term not in self._excluded_terms]


def _load_taxonomy(training_config: TrainingConfig, base_model: TrainedModel | None) -> Taxonomy:
    if training_config.category is None:
        plain_names = read_plain_names(training_config.meanings)
    else:
        plain_names = read_plain_name_list(training_config.meanings, training_config.category)
    taxonomy = Taxonomy.from_plain_names(plain_names)
    if base_model and (duplicates := taxonomy.categories.keys() & base_model.config.categories):
        raise InputError(
            f"the base model already has the category {min(duplicates)!r}; "
            "specify an encoder to train a new model"
        )
    return taxonomy


def _load_training_lexicon(training_config: TrainingConfig, categories: Categories) -> Lexicon:
    if not (path := training_config.effective_lexicon):
        return Lexicon({})
    lexicon = load_lexicon(path, categories)
    if training_config.labels and not lexicon.entries:
        raise InputError(f"lexicon {path} has no terms; training on labels requires at least 1")
    return lexicon


def _collect_senses(examples: Iterable[Example], lexicon: Lexicon) -> set[Sense]:
    senses = {example.sense for example in examples if example.sense}
    return senses.union(*(entry.senses for entry in lexicon.entries.values()))


def _sample_distant_dataset(
    sampler: DistantSampler, training_config: TrainingConfig
) -> list[Example]:
    if sampler.plain_name_occurrence_count < _MIN_PLAIN_NAME_OCCURRENCE_COUNT:
        raise InputError(
            f"without labels, the corpora must contain at least {_MIN_PLAIN_NAME_OCCURRENCE_COUNT} "
            f"occurrences of the plain names, got {sampler.plain_name_occurrence_count}"
        )
    rng = Random(training_config.seed)
    return sampler.sample_dataset(training_config.distant_example_count, rng)


def _validate_splits(splits: DatasetSplits, origin: object) -> None:
    for name, examples in (("training", splits.training), ("validation", splits.validation)):
        coded_count = sum(example.sense is not None for example in examples)
        if coded_count in (0, len(examples)):
            raise InputError(
                f"{origin}: too few examples; the {name} set must have both coded and literal "
                f"ones, got {coded_count} coded and {len(examples) - coded_count} literal"
            )
