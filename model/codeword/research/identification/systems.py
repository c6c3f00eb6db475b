"""Train and evaluate one identification system, selected by name."""

import msgspec
import numpy as np
import torch

from codeword.research.common.resources import SharedResources
from codeword.research.common.text_encoder import TextEncoder
from codeword.research.identification import baselines
from codeword.research.identification.config import IdentificationConfig
from codeword.research.identification.evaluation_sets import EvaluationSet, IdentificationMetrics
from codeword.research.identification.ffi import FfiNetwork
from codeword.research.identification.pooled import PooledClassifier
from codeword.research.identification.probing import EmbeddingSnapshot, InputAblation, ProbeResults
from codeword.research.identification.task import ClozeTask
from codeword.training.trainer import RunContext

FFI = "ffi"
POOLED = "pooled"
# Whether each variant has (fusion, individualization).
_FFI_VARIANTS = {
    "bert_ft": (False, False),
    "ffi_fusion": (True, False),
    "ffi_diff": (False, True),
    FFI: (True, True),
}
SYSTEMS = ("word2vec", "selfedi", "bert_pre", *_FFI_VARIANTS, POOLED)


class SystemResult(msgspec.Struct, frozen=True):
    """The metrics of one system with one seed. Only the full FFI network has `probes`."""

    metrics: IdentificationMetrics
    probes: ProbeResults | None = None


def evaluate_system(
    task: ClozeTask,
    evaluation_set: EvaluationSet,
    resources: SharedResources,
    system: str,
    config: IdentificationConfig,
    context: RunContext,
) -> SystemResult:
    """Train `system` on `task` with `config`, and compute its metrics on `evaluation_set`."""
    match system:
        case "word2vec":
            predict = baselines.create_word2vec_predictor(task, resources.word_vectors)
        case "selfedi":
            predict = baselines.train_selfedi(task, config.seed)
        case "bert_pre":
            encoder = resources.load_encoder()
            predict = baselines.train_bert_pre(task, encoder, config, context.device)
        case "pooled":
            encoder = TextEncoder(config.word_encoder)
            predict = PooledClassifier(task, encoder, config.seed).predict_probabilities
        case _:
            return _evaluate_ffi_variant(task, evaluation_set, resources, system, config, context)
    context.progress("Scoring", 0, None)
    return SystemResult(evaluation_set.compute_metrics(predict(evaluation_set.windows)))


def _evaluate_ffi_variant(
    task: ClozeTask,
    evaluation_set: EvaluationSet,
    resources: SharedResources,
    system: str,
    config: IdentificationConfig,
    context: RunContext,
) -> SystemResult:
    training, validation = task.split_train_validation(config.seed, config.examples_per_meaning)
    fusion, individualization = _FFI_VARIANTS[system]
    word_vectors = resources.word_vectors if fusion else None
    encoder = resources.load_encoder()
    torch.manual_seed(config.seed)
    network = FfiNetwork(task, encoder, word_vectors, individualization, config.context_tokens)
    before = EmbeddingSnapshot.from_network(network, task, validation) if system == FFI else None
    network.fit(training, config, context)
    context.progress("Scoring", 0, None)
    metrics = evaluation_set.compute_metrics(network.predict_probabilities(evaluation_set.windows))
    if before is None:
        return SystemResult(metrics)
    is_correct = np.eye(len(task.senses), dtype=bool)[validation.class_indices]
    probes = ProbeResults(
        before,
        EmbeddingSnapshot.from_network(network, task, validation),
        InputAblation.from_network(network, EvaluationSet(validation.windows, is_correct)),
        InputAblation.from_network(network, evaluation_set),
    )
    return SystemResult(metrics, probes)
