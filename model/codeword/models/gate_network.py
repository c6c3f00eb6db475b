"""The gate's network: two convolutions over token embeddings, conditioned on the term."""

import torch
from torch import Tensor, nn

from codeword.models.config import ModelConfig

_EMBEDDING_SIZE = 64
_HIDDEN_SIZE = 96
_HEAD_SIZE = 256
_TOKEN_DROPOUT_RATE = 0.1


class _ProjectedEmbedding(nn.Module):
    """A projection of the encoder's embeddings, plus a learned offset for each token.

    The projection gives a meaningful embedding to tokens that the training posts lack.
    """

    pretrained: Tensor

    def __init__(self, pretrained: Tensor) -> None:
        super().__init__()
        normalized = nn.functional.layer_norm(pretrained - pretrained.mean(0), pretrained.shape[1:])
        self.register_buffer("pretrained", normalized, persistent=False)
        self.projection = nn.Linear(pretrained.shape[1], _EMBEDDING_SIZE)
        self.offsets = nn.Parameter(torch.zeros(len(pretrained), _EMBEDDING_SIZE))

    def forward(self, tokens: Tensor) -> Tensor:
        token_ids, indices = tokens.unique(return_inverse=True)  # type: ignore[no-untyped-call]
        embed = nn.functional.embedding
        embeddings = self.projection(self.pretrained[token_ids]) + embed(token_ids, self.offsets)
        return embed(indices, embeddings)


class GateNetwork(nn.Module):
    """The trainable form of the gate, initialized from the encoder's `pretrained_embeddings`.

    The names of its parameters and submodules are keys in `gate.safetensors`. `distances` are the
    relative position embeddings, `steering` computes the term's scale and shift (FiLM), and `first`
    and `second` are the convolutions.
    """

    def __init__(self, config: ModelConfig, pretrained_embeddings: Tensor) -> None:
        super().__init__()
        self._layout = config.tokens
        self._vocabulary_size = len(pretrained_embeddings)
        self.words: nn.Module = _ProjectedEmbedding(pretrained_embeddings)
        self.distances = nn.Parameter(0.3 * torch.randn(2 * config.tokens.width, _EMBEDDING_SIZE))
        self.steering = nn.Linear(_EMBEDDING_SIZE, 2 * _HIDDEN_SIZE)
        self.first = nn.Linear(3 * _EMBEDDING_SIZE, _HIDDEN_SIZE)
        self.second = nn.Linear(3 * _HIDDEN_SIZE, _HIDDEN_SIZE)
        self.head = nn.Sequential(
            nn.LayerNorm(3 * _HIDDEN_SIZE + _EMBEDDING_SIZE),
            nn.Linear(3 * _HIDDEN_SIZE + _EMBEDDING_SIZE, _HEAD_SIZE),
            nn.ReLU(),
            nn.Linear(_HEAD_SIZE, len(config.classes)),
        )

    def forward(self, tokens: Tensor, target_mask: Tensor) -> Tensor:
        """Return the class logits for the span of `tokens` where `target_mask` is 1."""
        embeddings = self.words(tokens)
        if self.training:
            keep_mask = (torch.rand_like(target_mask) > _TOKEN_DROPOUT_RATE) | (target_mask > 0)
            embeddings = embeddings * keep_mask.unsqueeze(2)
        is_token = (tokens != self._layout.padding).float().unsqueeze(2)
        is_target = target_mask.unsqueeze(2)
        term_embedding = _compute_masked_mean(embeddings, is_target)

        # Positions are relative to the target span: -1 just before it, 0 inside it, 1 just after.
        context_counts = (1 - target_mask).cumsum(1)
        left_counts = context_counts.gather(1, target_mask.argmax(1, keepdim=True))
        positions = context_counts - left_counts - (target_mask.cumsum(1) == 0).float()
        position_embeddings = nn.functional.embedding(
            positions.long() + self._layout.width, self.distances
        )

        scale, shift = self.steering(term_embedding).unsqueeze(1).chunk(2, dim=2)
        states = self.first(_concatenate_neighbors((embeddings + position_embeddings) * is_token))
        states = (states * (1 + scale) + shift).relu() * is_token
        states = states + self.second(_concatenate_neighbors(states)).relu() * is_token
        pooled = [
            states.amax(1),
            _compute_masked_mean(states, is_token),
            _compute_masked_mean(states, is_target),
            term_embedding,
        ]
        logits: Tensor = self.head(torch.cat(pooled, dim=1))
        return logits

    @torch.no_grad()
    def build_embedding_table(self) -> nn.Embedding:
        """Precompute the embedding of every token as a lookup table, for export."""
        table: nn.Embedding = nn.Embedding.from_pretrained(  # type: ignore[no-untyped-call]
            self.words(torch.arange(self._vocabulary_size))
        )
        return table


def _compute_masked_mean(vectors: Tensor, mask: Tensor) -> Tensor:
    return (mask.transpose(1, 2) @ vectors).squeeze(1) / mask.sum(1)


def _concatenate_neighbors(vectors: Tensor) -> Tensor:
    """Concatenate each of `vectors` with its predecessor and successor.

    A linear layer, which has an exact int8 form, then acts as a convolution with kernel size 3.
    """
    padded = nn.functional.pad(vectors, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2], vectors, padded[:, 2:]], dim=2)
