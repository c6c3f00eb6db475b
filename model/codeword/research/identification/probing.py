"""Probe an FFI network: the separation of its embeddings, and which inputs it depends on."""

from typing import Self

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from codeword.research.identification.evaluation_sets import EvaluationSet
from codeword.research.identification.ffi import FfiNetwork
from codeword.research.identification.task import ClozeExamples, ClozeTask

_MAX_PLOTTED_EXAMPLES = 300
_MAX_ABLATED_EXAMPLES = 500


class EmbeddingSnapshot(msgspec.Struct, frozen=True):
    """A network's embeddings at one point of training."""

    name_cosine: float
    """The mean cosine over all pairs of plain names, before individualization."""
    meaning_cosine: float
    """The same mean, after individualization."""
    meaning_embeddings: list[list[float]]
    """The paper's `u`."""
    fused_features: list[list[float]]
    """The paper's `H`, for a sample of the validation examples."""
    fused_feature_labels: list[str]

    @classmethod
    @torch.no_grad()
    def from_network(cls, network: FfiNetwork, task: ClozeTask, validation: ClozeExamples) -> Self:
        """Record how `network` embeds the meanings of `task` and the `validation` examples."""
        windows = validation.windows[:_MAX_PLOTTED_EXAMPLES]
        class_indices = validation.class_indices[:_MAX_PLOTTED_EXAMPLES]
        words = [window.word for window in windows]
        fused_features = network.fuse_features(network.embed_contexts(windows), words)
        meaning_embeddings = network.embed_meanings()
        return cls(
            _compute_mean_cosine(network.embed_names()),
            _compute_mean_cosine(meaning_embeddings),
            meaning_embeddings.double().round(decimals=3).tolist(),
            fused_features.double().round(decimals=3).tolist(),
            [task.senses[index].meaning or "" for index in class_indices],
        )


class InputAblation(msgspec.Struct, frozen=True):
    """Acc@1 on the original inputs, and with the context or the word of another random example."""

    accuracy: float
    permuted_context_accuracy: float = msgspec.field(name="with_other_context")
    permuted_word_accuracy: float = msgspec.field(name="with_other_word")
    context_invariant_fraction: float = msgspec.field(name="unmoved_by_context")
    """The fraction of predictions that permuting the contexts does not change."""

    @classmethod
    @torch.no_grad()
    def from_network(cls, network: FfiNetwork, evaluation_set: EvaluationSet) -> Self:
        """Permute each input of `network` in turn, on a sample of `evaluation_set`."""
        windows = evaluation_set.windows
        indices = np.random.default_rng(0).permutation(len(windows))[:_MAX_ABLATED_EXAMPLES]
        contexts = network.embed_contexts([windows[index] for index in indices])
        words = [windows[index].word for index in indices]
        conditions = [
            (contexts, words),
            (contexts.roll(1, 0), words),
            (contexts, words[1:] + words[:1]),
        ]
        predictions = [network(*inputs).argmax(1).cpu().numpy() for inputs in conditions]
        hits = [evaluation_set.is_correct[indices, classes] for classes in predictions]
        is_invariant = predictions[0] == predictions[1]
        return cls(*(round(float(np.mean(mask)), 4) for mask in [*hits, is_invariant]))


class ProbeResults(msgspec.Struct, frozen=True):
    """The embeddings before and after training, and the input ablations after it."""

    before: EmbeddingSnapshot
    after: EmbeddingSnapshot
    validation_ablation: InputAblation
    evaluation_ablation: InputAblation

    @property
    def snapshots(self) -> dict[str, EmbeddingSnapshot]:
        """The embedding snapshots, by phase."""
        return {"before": self.before, "after": self.after}


def _compute_mean_cosine(vectors: Tensor) -> float:
    unit_vectors = nn.functional.normalize(vectors)
    pair_count = len(vectors) * (len(vectors) - 1)
    return round(float((unit_vectors @ unit_vectors.T).fill_diagonal_(0).sum()) / pair_count, 4)
