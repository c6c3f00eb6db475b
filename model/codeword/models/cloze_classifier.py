"""The FFI cloze classifier, with "literal" as an additional class.

This is the only module that calls into the internals of transformers' BERT layers, such as
`layer.attention.self` and `layer.feed_forward_chunk`. They are not a stable API, so keep all such
access here. `test_forward_matches_transformers_bert_layer_internals` fails if they change.
"""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from codeword.lexicon import Sense
from codeword.models.config import ModelConfig
from codeword.models.token_batch import TokenBatch

FEED_FORWARD_OUTPUT_NAME = re.compile(r"layer\.\d+\.output\.dense$")
"""Matches the name of each BERT linear layer whose input is a GELU activation."""


class ClozeClassifier(nn.Module):
    """A BERT encoder, and a head that classifies the target span as literal or as a sense.

    The names of its parameters and submodules are keys in `weights.safetensors`. `gap_marker` is
    the embedding that is added to the tokens of the target span.
    """

    category_mean_matrix: Tensor

    def __init__(self, config: ModelConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__()
        self.encoder = encoder or AutoModel.from_config(AutoConfig.for_model(**config.encoder))
        self.encoder.pooler = None
        self.layout = config.tokens
        hidden_size = self.encoder.config.hidden_size
        senses = [sense for sense in config.classes if sense]

        self.gap_marker = nn.Parameter(torch.zeros(hidden_size))
        self.fusion = nn.Linear(2 * hidden_size, hidden_size)
        self.meanings = nn.Parameter(torch.randn(len(senses), hidden_size))
        self.literal = nn.Parameter(torch.zeros(1, hidden_size))
        self.gain = nn.Parameter(torch.full((hidden_size,), 2 * hidden_size**-0.5))
        self.bias = nn.Parameter(torch.zeros(1 + len(senses)))

        mean_matrix = build_category_mean_matrix(senses)
        # Subtracting the category mean would zero the only class of a category without meanings.
        mean_matrix[mean_matrix == 1] = 0
        self.register_buffer("category_mean_matrix", mean_matrix, persistent=False)

    def forward(
        self, tokens: Tensor, target_mask: Tensor, attention_mask: Tensor | None = None
    ) -> Tensor:
        """Return the class logits for the span of `tokens` where `target_mask` is 1.

        `attention_mask` is false at padding. Omit it only if no row is padded.
        """
        encoder: Any = self.encoder
        embeddings = encoder.get_input_embeddings()(tokens)
        embeddings = embeddings + (target_mask.unsqueeze(2) * self.gap_marker).to(embeddings.dtype)
        states = encoder.embeddings(inputs_embeds=embeddings)
        key_mask = None if attention_mask is None else attention_mask[:, None, None]
        *lower_layers, last_layer = encoder.encoder.layer
        for layer in lower_layers:
            states = _apply_bert_layer(layer, states, states, key_mask)

        # The head uses only [CLS] and the target span, so the last layer computes no other tokens.
        offsets = torch.arange(1 + self.layout.word_tokens, device=tokens.device)
        positions = (target_mask.argmax(1, keepdim=True) + offsets).clamp(max=tokens.shape[1] - 1)
        span_states = states.gather(1, positions.unsqueeze(2).expand(-1, -1, states.shape[2]))
        query_states = torch.cat([states[:, :1], span_states], dim=1)
        outputs = _apply_bert_layer(last_layer, query_states, states, key_mask).float()
        is_target = target_mask.gather(1, positions).unsqueeze(2)
        target_mean = (outputs[:, 1:] * is_target).sum(1) / is_target.sum(1)
        fused: Tensor = self.fusion(torch.cat([outputs[:, 0], target_mean], dim=1))
        with torch.autocast(tokens.device.type, enabled=False):
            class_embeddings = torch.cat(
                [self.literal, individualize_meanings(self.meanings, self.category_mean_matrix)]
            )
            # Not a matrix product, whose kernel and rounding depend on the batch size.
            return (fused.float().unsqueeze(1) * (class_embeddings * self.gain)).sum(2) + self.bias

    def compute_logits(self, batch: TokenBatch) -> Tensor:
        """Copy `batch` to the network's device, and return its class logits."""
        tokens, target_mask = to_tensors(batch, self.bias.device)
        logits: Tensor = self(tokens, target_mask, tokens != self.layout.padding)
        return logits


def build_category_mean_matrix(senses: Sequence[Sense]) -> Tensor:
    """Build the matrix that maps the embedding of each of `senses` to its category's mean."""
    same_category = torch.tensor(
        [[column.category == row.category for column in senses] for row in senses]
    ).float()
    return same_category / same_category.sum(1, keepdim=True)


def individualize_meanings(meanings: Tensor, category_mean_matrix: Tensor) -> Tensor:
    """Project each row of `meanings` onto its offset from `category_mean_matrix @ meanings`.

    That direction distinguishes a meaning from the others in its category.
    """
    direction = nn.functional.normalize(meanings - category_mean_matrix @ meanings, dim=1)
    return (meanings * direction).sum(1, keepdim=True) * direction


def to_tensors(batch: TokenBatch, device: torch.device, width: int | None = None) -> list[Tensor]:
    """Return the tokens and target mask of `batch` on `device`, with `width` columns if set."""
    return [torch.from_numpy(array).to(device) for array in batch.to_model_inputs(width).values()]


def _apply_bert_layer(
    layer: Any, query_states: Tensor, states: Tensor, key_mask: Tensor | None
) -> Tensor:
    """Apply `layer` to `query_states` only. They attend to `states` where `key_mask` is true."""
    attention = layer.attention.self
    projections = attention.query(query_states), attention.key(states), attention.value(states)
    query, key, value = (
        projection.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projection in projections
    )
    attention_output = nn.functional.scaled_dot_product_attention(query, key, value, key_mask)
    layer_output: Tensor = layer.feed_forward_chunk(
        layer.attention.output(attention_output.transpose(1, 2).flatten(2), query_states)
    )
    return layer_output
