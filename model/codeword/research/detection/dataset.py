"""Assemble the training passages of each variant: original, cleaned or augmented."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from codeword.errors import InputError
from codeword.io.post_reader import read_corpora
from codeword.progress import ProgressCallback
from codeword.research.common.text_encoder import TextEncoder
from codeword.research.detection.augmentation import augment_by_representation, augment_by_sense
from codeword.research.detection.cleaning import select_suspect_passages
from codeword.research.detection.config import Variant
from codeword.research.detection.passages import Passage, apply_verdicts, read_passages
from codeword.research.detection.senses import TermSenses, read_senses
from codeword.research.options import Augmentation
from codeword.training.config import DEFAULT_ENCODER

log = logging.getLogger(__name__)

_CLEANING_CONTEXT_TOKENS = 6  # with more, passage length dominates the effect of the substitution


@dataclass(frozen=True)
class DetectionDataset:
    """The labeled passages in `labels_file`, and the inputs for cleaning and augmenting them."""

    labels_file: Path
    progress: ProgressCallback
    review_file: Path | None = None
    """The passages with suspect labels, and a reviewer's verdicts."""
    corpora: tuple[Path, ...] = ()
    senses_file: Path | None = None
    sentence_encoder: str = DEFAULT_ENCODER
    """For cleaning and for augmentation by representation. It is not fine-tuned."""
    augmentation_files: dict[Augmentation, Path] = field(default_factory=dict)
    """Precomputed augmentations, which are used if `corpora` is empty."""
    _augmented_passages: dict[Augmentation, list[Passage]] = field(default_factory=dict, init=False)

    @cached_property
    def passages(self) -> list[Passage]:
        """The passages with their original labels."""
        return read_passages(self.labels_file)

    @cached_property
    def cleaned_passages(self) -> list[Passage]:
        """The passages with the verdicts of `review_file` applied."""
        return apply_verdicts(self.passages, self.review_file)

    @cached_property
    def _senses(self) -> dict[str, TermSenses]:
        senses = read_senses(self.senses_file)
        terms = {passage.term for passage in self.passages}
        if missing_count := len(terms - senses.keys()):
            log.warning("Skipping %d of %d terms, which have no senses", missing_count, len(terms))
        return senses

    def find_suspect_labels(self) -> list[Passage]:
        """Return the passages whose label disagrees with their BERTScore rank."""
        self.progress("Ranking the passages", 0, None)
        encoder = TextEncoder(self.sentence_encoder)
        return select_suspect_passages(
            self.passages, self._senses, encoder, _CLEANING_CONTEXT_TOKENS
        )

    def can_augment(self, method: Augmentation) -> bool:
        """Return whether there is a corpus or a precomputed file for `method`."""
        return bool(self.corpora) or method in self.augmentation_files

    def get_augmented_passages(self, method: Augmentation) -> list[Passage]:
        """Return the additional passages of `method`, which are computed once."""
        if not self.can_augment(method):
            raise InputError(f"augmentation by {method} requires a corpus, got none")
        if method not in self._augmented_passages:
            self._augmented_passages[method] = self._augment_passages(method)
        return self._augmented_passages[method]

    def get_training_passages(self, variant: Variant) -> list[Passage]:
        """Return the passages on which `variant` is trained."""
        passages = self.cleaned_passages if variant.cleaned else self.passages
        if variant.augmentation:
            return passages + self.get_augmented_passages(variant.augmentation)
        return passages

    def _augment_passages(self, method: Augmentation) -> list[Passage]:
        if not self.corpora:
            return read_passages(self.augmentation_files[method])
        texts = (post.text for post in read_corpora(self.corpora, self.progress))
        if method is Augmentation.SENSE:
            return augment_by_sense(self.cleaned_passages, texts, self._senses)
        encoder = TextEncoder(self.sentence_encoder)
        return augment_by_representation(self.cleaned_passages, texts, encoder)
