"""The fine-tuning hyperparameters that the detection and identification systems share."""

import msgspec
from torch import nn

from codeword.research.common.text_encoder import TextEncoder
from codeword.training.config import DEFAULT_ENCODER
from codeword.training.trainer import RunContext, Stage, Trainer


class EncoderTrainingConfig(msgspec.Struct, frozen=True, kw_only=True):
    """How an encoder and its head are fine-tuned. The encoded field names are public JSON keys."""

    encoder: str = DEFAULT_ENCODER
    context_tokens: int
    epoch_count: int = msgspec.field(name="epochs")
    batch_size: int
    learning_rate: float | None = None
    """By default, inversely proportional to the encoder's hidden size."""
    head_lr_multiplier: float = msgspec.field(default=10, name="head_rate_factor")
    frozen_fraction: float = msgspec.field(name="frozen_share")
    """The fraction of the encoder's layers to freeze, from the lowest."""
    dropout: bool = False
    seed: int = 0

    def create_trainer(self, network: nn.Module, context: RunContext) -> Trainer:
        """Return a trainer of `network` that runs in `context`."""
        return Trainer(network, context, seed=self.seed, head_lr_multiplier=self.head_lr_multiplier)

    def create_stage(self, encoder: TextEncoder, warmup_steps: int | None = None) -> Stage:
        """Return the fine-tuning stage for `encoder`, with `warmup_steps` or the default warmup."""
        return Stage(
            name="Fitting",
            learning_rate=self.learning_rate or encoder.default_learning_rate,
            batch_size=self.batch_size,
            epoch_count=self.epoch_count,
            warmup_steps=warmup_steps,
        )
