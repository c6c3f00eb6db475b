"""The hyperparameters of the identification systems, and their presets."""

import msgspec

from codeword.research.common.config import EncoderTrainingConfig
from codeword.research.common.mlm_pretraining import PretrainingConfig
from codeword.training.config import DEFAULT_ENCODER


class IdentificationConfig(EncoderTrainingConfig, frozen=True, kw_only=True):
    """How the identification systems are trained and evaluated."""

    word_encoder: str = DEFAULT_ENCODER
    """The sentence encoder with which the system `pooled` compares terms and plain names."""
    pretraining: PretrainingConfig
    examples_per_meaning: int | None = msgspec.field(name="rows_per_meaning")
    """An encoder's mean training examples per meaning. The corpus's class distribution is kept."""
    warmup_steps: int | None = msgspec.field(default=None, name="warm_up_steps")
    max_sentences_per_term: int | None = msgspec.field(name="sentences")
    """The maximum number of sentences on which a slang term is evaluated."""


BUDGET = IdentificationConfig(
    pretraining=PretrainingConfig(
        max_tokens=200_000, epoch_count=1, sequence_length=64, batch_size=16
    ),
    context_tokens=20,
    examples_per_meaning=150,
    epoch_count=1,
    batch_size=32,
    frozen_fraction=1 / 3,
    max_sentences_per_term=20,
)
PAPER = IdentificationConfig(
    encoder="google-bert/bert-base-uncased",
    pretraining=PretrainingConfig(
        max_tokens=None, epoch_count=3, sequence_length=512, batch_size=64
    ),
    context_tokens=125,
    examples_per_meaning=None,
    epoch_count=3,  # the paper does not specify it
    batch_size=32,
    learning_rate=5e-5,
    head_lr_multiplier=1,
    warmup_steps=1000,
    frozen_fraction=0,
    dropout=True,
    max_sentences_per_term=None,
)
