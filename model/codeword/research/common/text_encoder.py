"""Tokenize and embed context windows with a pretrained Hugging Face encoder."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel

from codeword.matching.context_window import Window
from codeword.models.cloze_classifier import to_tensors
from codeword.models.pretrained_encoder import load_pretrained_encoder
from codeword.models.token_batch import TokenBatch

_LEARNING_RATE_TIMES_HIDDEN_SIZE = 0.04  # a wider encoder needs a lower learning rate
_MAX_WORD_TOKENS = 16
_MAX_CHARS_PER_TOKEN = 12  # a generous bound, for truncating text before it is tokenized
_INFERENCE_BATCH_TOKENS = 1024


class Pooling(StrEnum):
    """How token vectors are reduced to one: the first, the sum over the term, or the mean."""

    FIRST = auto()
    TERM = auto()
    MEAN = auto()


class TextEncoder(nn.Module):
    """The model and the tokenizer of `name`, which is a hub id or a directory."""

    def __init__(self, name: str, dropout: bool = False, model_class: Any = AutoModel) -> None:
        super().__init__()
        self.model: Any
        self.model, self.tokenizer = load_pretrained_encoder(name, dropout, model_class)
        self.hidden_size: int = self.model.config.hidden_size
        self.default_learning_rate = _LEARNING_RATE_TIMES_HIDDEN_SIZE / self.hidden_size
        # RoBERTa reserves two positions.
        self.max_sequence_length: int = self.model.config.max_position_embeddings - 2
        self.eval()

    def save(self, directory: Path) -> None:
        """Write the model and the tokenizer to `directory`, in the Hugging Face format."""
        self.model.save_pretrained(directory)
        self.tokenizer.save_pretrained(directory)

    def freeze_layers(self, fraction: float) -> None:
        """Freeze the embeddings and the lowest `fraction` of the layers. 0 freezes nothing."""
        if not fraction:
            return
        base_model, layer_count = self.model.base_model, self.model.config.num_hidden_layers
        base_model.embeddings.requires_grad_(False)
        for module in base_model.modules():
            if isinstance(module, nn.ModuleList) and len(module) == layer_count:
                module[: int(fraction * layer_count)].requires_grad_(False)

    def tokenize_windows(
        self, windows: Sequence[Window], context_tokens: int, mask_word: bool = False
    ) -> TokenBatch:
        """Tokenize `windows`, keeping up to `context_tokens` around each word.

        With `mask_word`, one mask token replaces the word.
        """
        tokenizer = self.tokenizer
        budget = min(context_tokens, self.max_sequence_length - 2 - _MAX_WORD_TOKENS)
        sequences, target_spans = [], []
        for left, word, right in self._tokenize_segments(windows, budget * _MAX_CHARS_PER_TOKEN):
            # Each side gets half of the budget, plus whatever the other side does not use.
            left = left[max(0, len(left) - max(budget // 2, budget - len(right))) :]
            target = [tokenizer.mask_token_id] if mask_word else word[:_MAX_WORD_TOKENS]
            content = [*left, *target, *right[: budget - len(left)]]
            sequences.append([tokenizer.cls_token_id, *content, tokenizer.sep_token_id])
            target_spans.append((1 + len(left), 1 + len(left) + len(target)))
        lengths = np.array([len(sequence) for sequence in sequences], np.int32)
        positions = np.arange(lengths.max(initial=0))
        tokens = np.full((len(sequences), len(positions)), tokenizer.pad_token_id, np.int32)
        tokens[positions < lengths[:, None]] = [token for row in sequences for token in row]
        starts, ends = np.array(target_spans).reshape(-1, 2).T
        target_mask = (starts[:, None] <= positions) & (positions < ends[:, None])
        return TokenBatch(tokens, target_mask, lengths)

    def tokenize_phrases(self, phrases: Sequence[str]) -> TokenBatch:
        """Tokenize `phrases` without context."""
        return self.tokenize_windows([Window("", phrase, "") for phrase in phrases], 0)

    def _tokenize_segments(
        self, windows: Sequence[Window], context_chars: int
    ) -> Iterator[tuple[list[int], list[int], list[int]]]:
        """Yield the left, word and right token ids of `windows`, within `context_chars` a side.

        A window is tokenized as one string, since some tokenizers merge a word with its space.
        """
        for left, word, right in windows:
            left = left[max(0, len(left) - context_chars) :]
            text = left + word + right[:context_chars]
            encoding = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
            tokens, offsets = encoding["input_ids"], encoding["offset_mapping"]
            word_start = sum(end <= len(left) for _, end in offsets)
            word_end = sum(start < len(left) + len(word) for start, _ in offsets)
            yield tokens[:word_start], tokens[word_start:word_end], tokens[word_end:]

    def encode_tokens(self, batch: TokenBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the per-token outputs for `batch`, its target mask and its attention mask."""
        tokens, target_mask = to_tensors(batch, self.model.device)
        attention_mask = tokens != self.tokenizer.pad_token_id
        outputs = self.model(input_ids=tokens, attention_mask=attention_mask)[0].float()
        return outputs, target_mask, attention_mask

    def forward(self, batch: TokenBatch, pooling: Pooling) -> Tensor:
        """Return one vector per sequence of `batch`, reduced by `pooling`."""
        hidden_states, target_mask, attention_mask = self.encode_tokens(batch)
        if pooling is Pooling.FIRST:
            return hidden_states[:, 0]
        if pooling is Pooling.TERM:
            weights = target_mask
        else:
            weights = attention_mask / attention_mask.sum(1, keepdim=True)
        return (hidden_states * weights.unsqueeze(2)).sum(1)

    @torch.no_grad()
    def embed_sequences(self, sequences: TokenBatch, pooling: Pooling) -> Tensor:
        """Apply `forward` with `pooling` to any number of `sequences`, without gradients."""
        embeddings = torch.empty(len(sequences), self.hidden_size, device=self.model.device)
        for indices in create_inference_batches(sequences):
            embeddings[indices] = self(sequences[indices], pooling)
        return embeddings


def create_inference_batches(sequences: TokenBatch) -> Iterator[NDArray[np.intp]]:
    """Split the indices of `sequences` into batches of similar length."""
    order = np.argsort(sequences.lengths, kind="stable")
    batch_size = max(8, _INFERENCE_BATCH_TOKENS // max(1, sequences.tokens.shape[1]))
    return (order[start : start + batch_size] for start in range(0, len(order), batch_size))
