"""The published FFI (feature fusion and individualization) network, and its ablations."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.matching.context_window import Window
from codeword.models.cloze_classifier import build_category_mean_matrix, individualize_meanings
from codeword.models.token_batch import TokenBatch
from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.common.word_vectors import WordVectors
from codeword.research.identification.config import IdentificationConfig
from codeword.research.identification.task import ClozeExamples, ClozeTask, Probabilities
from codeword.training.precision import create_autocast
from codeword.training.trainer import EpochData, RunContext

# The paper does not specify how `w` is initialized. Here a logit starts as this times a cosine.
_INITIAL_LOGIT_SCALE = 20
# About the norm of a GloVe vector divided by that of a BERT vector. All vectors are scaled to it.
_WORD_TO_CONTEXT_NORM_RATIO = 0.4


class FfiNetwork(nn.Module):
    """Classifies a masked window by meaning. Passing `word_vectors` enables feature fusion."""

    def __init__(
        self,
        task: ClozeTask,
        encoder: TextEncoder,
        word_vectors: WordVectors | None,
        individualization: bool,
        context_tokens: int,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self._word_vectors = word_vectors
        self._individualization = individualization
        self._context_tokens = context_tokens
        self._name_tokens = encoder.tokenize_phrases(task.most_frequent_names)
        self._cached_name_embeddings: Tensor | None = None
        self.category_mean = nn.Buffer(build_category_mean_matrix(task.senses), persistent=False)
        hidden_size = encoder.hidden_size
        self.fusion = (
            nn.Linear(hidden_size + word_vectors.dimension, hidden_size) if word_vectors else None
        )
        self.to(encoder.model.device).eval()
        name_norm = self.embed_names().norm(dim=1).mean()
        meaning_norm = self.embed_meanings().norm(dim=1).mean()
        initial_gain = _INITIAL_LOGIT_SCALE / name_norm / meaning_norm
        self.gain = nn.Parameter(initial_gain.repeat(hidden_size))
        self._word_scale = 1.0
        if word_vectors:
            names = task.most_frequent_names
            word_norm = np.linalg.norm(word_vectors.embed_terms(names), axis=1).max()
            if not word_norm:
                raise InputError(
                    f"the word vectors must contain at least 1 plain name, got 0 of {len(names)}"
                )
            self._word_scale = _WORD_TO_CONTEXT_NORM_RATIO * float(name_norm / word_norm)

    def train(self, mode: bool = True) -> Self:
        """Set the training `mode` and clear the cached embeddings. `eval` calls this too."""
        self._cached_name_embeddings = None
        return super().train(mode)

    def embed_names(self) -> Tensor:
        """Return the paper's `e`. In evaluation mode it is computed once, without gradients."""
        if self.training:
            embeddings: Tensor = self.encoder(self._name_tokens, Pooling.FIRST)
            return embeddings
        if self._cached_name_embeddings is None:
            with torch.no_grad():
                self._cached_name_embeddings = self.encoder(self._name_tokens, Pooling.FIRST)
        return self._cached_name_embeddings

    def embed_meanings(self) -> Tensor:
        """Return the paper's `u`: the name embeddings, individualized if that is enabled."""
        name_embeddings = self.embed_names()
        if not self._individualization:
            return name_embeddings
        with torch.autocast(name_embeddings.device.type, enabled=False):
            return individualize_meanings(name_embeddings, self.category_mean)

    def embed_contexts(self, windows: Sequence[Window]) -> Tensor:
        """Return the paper's `g`: the embeddings of `windows` with the word masked."""
        with create_autocast(Device(self.gain.device.type)):
            return self.encoder.embed_sequences(self._tokenize_masked(windows), Pooling.FIRST)

    def fuse_features(self, context_embeddings: Tensor, words: Sequence[str]) -> Tensor:
        """Return the paper's `H`: `context_embeddings` fused with the vectors of `words`."""
        if self.fusion is None or self._word_vectors is None:
            return context_embeddings
        word_embeddings = torch.from_numpy(self._word_scale * self._word_vectors.embed_terms(words))
        features = [context_embeddings, word_embeddings.to(context_embeddings.device)]
        fused_features: Tensor = self.fusion(torch.cat(features, dim=1))
        return fused_features

    def forward(self, context_embeddings: Tensor, words: Sequence[str]) -> Tensor:
        """Return the logits for `context_embeddings` and `words`.

        The paper's bias `b` is omitted: it is a scalar, to which a softmax is invariant.
        """
        features = self.fuse_features(context_embeddings, words).float()
        meaning_embeddings = self.embed_meanings()
        with torch.autocast(features.device.type, enabled=False):
            return (features * self.gain) @ meaning_embeddings.T

    @torch.no_grad()
    def predict_probabilities(self, windows: Sequence[Window]) -> Probabilities:
        """Return the probability of each meaning for each of `windows`."""
        logits = self(self.embed_contexts(windows), [window.word for window in windows])
        return np.asarray(logits.softmax(1).cpu())

    def fit(
        self, examples: ClozeExamples, config: IdentificationConfig, context: RunContext
    ) -> None:
        """Fine-tune on `examples` with `config`, resuming from any checkpoint in `context`."""
        self.encoder.freeze_layers(config.frozen_fraction)
        sequences = self._tokenize_masked(examples.windows)
        labels = torch.from_numpy(examples.class_indices).to(context.device.value)

        def compute_loss(indices: NDArray[np.intp]) -> Tensor:
            words = [examples.windows[index].word for index in indices]
            logits = self(self.encoder(sequences[indices], Pooling.FIRST), words)
            return nn.functional.cross_entropy(logits, labels[indices])

        stage = config.create_stage(self.encoder, config.warmup_steps)
        config.create_trainer(self, context).fit(stage, EpochData(sequences.lengths, compute_loss))

    def _tokenize_masked(self, windows: Sequence[Window]) -> TokenBatch:
        return self.encoder.tokenize_windows(windows, self._context_tokens, mask_word=True)
