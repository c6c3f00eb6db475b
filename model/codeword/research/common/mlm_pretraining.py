"""Continued masked language model (MLM) pretraining, which adapts an encoder to a corpus."""

from collections.abc import Iterable
from itertools import batched, chain, islice
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling

from codeword.errors import InputError
from codeword.research.common.text_encoder import TextEncoder
from codeword.training.trainer import EpochData, RunContext, Stage, Trainer

_TOKENIZER_BATCH_SIZE = 1_000
_IGNORE_INDEX = -100  # the collator's label for a position that it did not mask


class PretrainingConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The MLM hyperparameters. The encoded field names are public JSON keys."""

    max_tokens: int | None = msgspec.field(name="most_tokens")
    """How much of the corpus to train on. None is all of it, and 0 disables pretraining."""
    epoch_count: int = msgspec.field(name="epochs")
    sequence_length: int = msgspec.field(name="row_tokens")
    batch_size: int
    learning_rate: float = 5e-5


def pretrain_encoder(
    encoder_name: str,
    texts: Iterable[str],
    config: PretrainingConfig,
    dropout: bool,
    context: RunContext,
) -> TextEncoder:
    """Load `encoder_name` with its MLM head, and train it on `texts` as `config` specifies."""
    torch.manual_seed(0)
    encoder = TextEncoder(encoder_name, dropout, AutoModelForMaskedLM)
    token_ids = _concatenate_tokens(encoder, texts, config.max_tokens)
    if not len(token_ids):
        raise InputError("the corpus must contain text for pretraining, got 0 tokens")
    length = min(config.sequence_length - 2, encoder.max_sequence_length, len(token_ids))
    sequences = token_ids[: len(token_ids) // length * length].view(-1, length)
    # If the checkpoint has no MLM head, as with MiniLM, initialize its bias from token frequencies.
    bias = encoder.model.get_output_embeddings().bias
    if bias is not None and not bias.any():
        bias.data.copy_(token_ids.bincount(minlength=len(bias)).log1p())

    stage = Stage(
        name="Pretraining",
        learning_rate=config.learning_rate,
        batch_size=config.batch_size,
        epoch_count=config.epoch_count,
    )
    data = EpochData(
        np.full(len(sequences), length, np.int32),
        lambda indices: compute_mlm_loss(encoder, sequences[indices]),
    )
    Trainer(encoder, context).fit(stage, data)
    return encoder


def compute_mlm_loss(encoder: TextEncoder, sequences: Tensor) -> Tensor:
    """Mask `sequences` at random, and return `encoder`'s mean loss there, or 0 if none is masked.

    The collator has no seed, so it samples from torch's global generator, which `Trainer` seeds.
    """
    tokenizer, model = encoder.tokenizer, encoder.model
    sequences = nn.functional.pad(sequences, (1, 0), value=tokenizer.cls_token_id)
    sequences = nn.functional.pad(sequences, (0, 1), value=tokenizer.sep_token_id)
    batch = DataCollatorForLanguageModeling(tokenizer)(list(sequences))
    is_masked = batch["labels"] != _IGNORE_INDEX
    labels = batch["labels"][is_masked].to(model.device)

    def select_masked_positions(module: nn.Module, inputs: object, output: Any) -> None:
        """Drop the other positions before the MLM head, where they would dominate the runtime."""
        output.last_hidden_state = output.last_hidden_state[is_masked].unsqueeze(0)

    with model.base_model.register_forward_hook(select_masked_positions):
        [logits] = model(input_ids=batch["input_ids"].to(model.device)).logits
    return nn.functional.cross_entropy(logits, labels, reduction="sum") / max(1, len(labels))


def _concatenate_tokens(
    encoder: TextEncoder, texts: Iterable[str], max_tokens: int | None
) -> Tensor:
    """Join the token ids of `texts` with separators, so that no sequence needs padding."""
    tokenizer = encoder.tokenizer
    token_ids = chain.from_iterable(
        (*text_token_ids, tokenizer.sep_token_id)
        for batch in batched(texts, _TOKENIZER_BATCH_SIZE)
        for text_token_ids in tokenizer(list(batch), add_special_tokens=False)["input_ids"]
    )
    return torch.from_numpy(np.fromiter(islice(token_ids, max_tokens), np.int64))
