"""The inputs and hyperparameters of a training run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from codeword.io.hashing import hash_files
from codeword.models.config import WEIGHTS_FILE, get_lexicon_path

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """Everything that determines the model that `train_model` writes."""

    labels: Path | None = None
    """The source of the validation set. If None, distantly supervised examples are used instead."""
    extra_labels: tuple[Path, ...] = ()
    span_annotations: tuple[Path, ...] = ()
    meanings: Path
    category: str | None = None
    """If set, `meanings` is a word list of this category's plain names."""
    lexicon: Path | None = None
    corpora: tuple[Path, ...] = ()
    """Posts from forums about the categories."""
    background: tuple[Path, ...] = ()
    """Posts from unrelated forums."""
    excluded_term_files: tuple[Path, ...] = ()
    excluded_sources: tuple[str, ...] = ()

    base_model: Path | None = None
    """The model to add the categories to. If None, training starts from `encoder`."""
    encoder: str = DEFAULT_ENCODER
    context_tokens: int = 32
    word_tokens: int = 6

    seed: int = 0
    epochs: int | None = None
    """By default 3, or 1 without `labels`, since distantly supervised examples are abundant."""
    distant_example_count: int = 8_000
    """The number of distantly supervised examples that substitute for `labels`."""
    batch_size: int = 32
    learning_rate: float = 1.2e-4
    token_drop_probability: float = 0.06
    """Input noise that replaces dropout, which halves the training speed on a CPU."""

    # Distantly supervised examples that are sampled in each epoch, per labeled example.
    plain_name_example_ratio: float = 0.06
    ordinary_word_example_ratio: float = 0.02
    background_example_ratio: float = 0.08

    @property
    def epoch_count(self) -> int:
        """`epochs`, or its default."""
        return self.epochs or (3 if self.labels else 1)

    @property
    def effective_learning_rate(self) -> float:
        """`learning_rate`, halved for a base model to limit forgetting."""
        return self.learning_rate / 2 if self.base_model else self.learning_rate

    @property
    def term_drop_probability(self) -> float:
        """The probability of removing an example's term, which forces the model to use context."""
        return 0.12 if self.labels else 0.3

    @property
    def effective_lexicon(self) -> Path | None:
        """`lexicon`, which defaults to the bundled one for a new model with `labels`."""
        return self.lexicon or (get_lexicon_path() if self.labels and not self.base_model else None)

    def compute_run_hash(self) -> str:
        """Hash the fields and the input files. A run resumes only checkpoints with this hash."""
        base_weights = self.base_model and self.base_model / WEIGHTS_FILE
        paths = [
            *filter(None, [self.labels, self.meanings, self.effective_lexicon, base_weights]),
            *self.extra_labels,
            *self.span_annotations,
            *self.corpora,
            *self.background,
            *self.excluded_term_files,
        ]
        return hash_files(paths, json.dumps(asdict(self), default=str))
