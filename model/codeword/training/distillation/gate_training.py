"""Train a gate to reproduce the predictions of the encoder on unlabeled posts."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor, nn

from codeword.detector import Detector
from codeword.inference.backends.base import Backend, Logits
from codeword.inference.backends.selection import load_backend
from codeword.inference.gate import Gate
from codeword.inference.postprocessing import Postprocessor, softmax
from codeword.inference.tokenizer import WindowTokenizer
from codeword.io.atomic import write_atomically
from codeword.lexicon import Lexicon
from codeword.matching.context_window import Window
from codeword.models.cloze_classifier import to_tensors
from codeword.models.config import LITERAL_INDEX, GateConfig, ModelConfig
from codeword.models.gate_network import GateNetwork
from codeword.models.loading import load_classifier
from codeword.models.token_batch import TokenBatch
from codeword.posts import Post
from codeword.training.artifacts import ModelWriter
from codeword.training.data.splits import is_in_hash_bucket, select_held_out_sources
from codeword.training.distillation.augmentation import augment_windows
from codeword.training.distillation.band_search import select_band
from codeword.training.trainer import EpochData, RunContext, Stage, Trainer

log = logging.getLogger(__name__)

MIN_OCCURRENCE_COUNT = 2_000
_MAX_OCCURRENCE_COUNT = 500_000
_MIN_OCCURRENCES_PER_TERM = 20
_POST_BUCKET_COUNT = 20  # one hash bucket is held out
_TEACHER_CHUNK_SIZE = 4096
_EPOCH_COUNT = 6
_BATCH_SIZE = 128
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_MEANING_LOSS_WEIGHT = 0.15


class _Occurrence(NamedTuple):
    term_key: str
    source: str | None
    post_key: str


def distill_gate(
    writer: ModelWriter,
    config: ModelConfig,
    lexicon: Lexicon,
    posts: Iterable[Post],
    context: RunContext,
) -> GateConfig | None:
    """Train a gate on the terms of `lexicon` in `posts`, write it, and return its config.

    The teacher is the classifier in `writer.directory`, which `config` describes. Return None if
    there are too few occurrences, or if they cannot be split into training and held-out sets.
    """
    directory, config = writer.directory, replace(config, gate=None)
    teacher = load_backend(directory, config, context.device)
    occurrences_by_window = _find_occurrences(Detector(directory, config, teacher, lexicon), posts)
    occurrences = list(occurrences_by_window.values())
    is_held_out = _select_held_out(occurrences)
    if len(occurrences) < MIN_OCCURRENCE_COUNT or is_held_out.all() or not is_held_out.any():
        return None
    term_keys = [occurrence.term_key for occurrence in occurrences]
    tokenizer, postprocessor = WindowTokenizer(directory, config.tokens), Postprocessor(config)
    inputs = tokenizer.encode(occurrences_by_window)
    logits = _compute_teacher_logits(teacher, inputs, "occurrences", context)
    probabilities = softmax(logits)
    weights = postprocessor.get_class_weights([lexicon.entries[key].senses for key in term_keys])
    scores = postprocessor.compute_coded_scores(probabilities, weights)

    is_training = ~is_held_out
    windows = list(compress(occurrences_by_window, is_training))
    augmented_windows = augment_windows(windows, scores[is_training].tolist(), len(windows))
    augmented_inputs = tokenizer.encode(augmented_windows)
    augmented_logits = _compute_teacher_logits(teacher, augmented_inputs, "augmentations", context)
    training_inputs = TokenBatch.concatenate([inputs[is_training], augmented_inputs])
    training_logits = np.concatenate([logits[is_training], augmented_logits])
    network = _train_gate(directory, config, training_inputs, training_logits, context)
    writer.write_gate(network, training_inputs)

    term_counts = Counter(compress(term_keys, is_training))
    terms = sorted(key for key, count in term_counts.items() if count >= _MIN_OCCURRENCES_PER_TERM)
    weights, scores = weights[is_held_out], scores[is_held_out]
    predictions = postprocessor.build_predictions(probabilities[is_held_out], weights, scores)
    is_flagged = np.array(
        [prediction.score >= config.thresholds[prediction.category] for prediction in predictions]
    )
    gate_probabilities = softmax(Gate(directory, config).compute_logits(inputs[is_held_out]))
    gate_scores = postprocessor.compute_scores(gate_probabilities, weights)
    held_out_keys = list(compress(term_keys, is_held_out))
    return select_band(terms, held_out_keys, gate_scores, scores, is_flagged)


def _find_occurrences(detector: Detector, posts: Iterable[Post]) -> dict[Window, _Occurrence]:
    occurrences: dict[Window, _Occurrence] = {}
    for post in posts:
        for candidate in detector.find_candidates(post.text):
            occurrences[candidate.window] = _Occurrence(candidate.key, post.source, post.key)
            if len(occurrences) == _MAX_OCCURRENCE_COUNT:
                log.warning("gate data truncated: max_occurrence_count=%d", _MAX_OCCURRENCE_COUNT)
                return occurrences
    return occurrences


def _select_held_out(occurrences: list[_Occurrence]) -> NDArray[np.bool_]:
    held_out_sources = select_held_out_sources([occurrence.source for occurrence in occurrences])
    return np.array(
        [
            source in held_out_sources or is_in_hash_bucket(post_key, _POST_BUCKET_COUNT)
            for _, source, post_key in occurrences
        ]
    )


def _compute_teacher_logits(
    teacher: Backend, inputs: TokenBatch, name: str, context: RunContext
) -> Logits:
    """Run `teacher` on `inputs`, and cache each chunk under `name` for a resumed run.

    This is the slowest step on a CPU.
    """
    chunks = [teacher.submit(inputs[:0])()]
    for start in range(0, len(inputs), _TEACHER_CHUNK_SIZE):
        context.progress(f"Scoring {name} with the encoder", start, len(inputs))
        cache_path = context.checkpoint_directory / f"{name}-{start}.npy"
        if not cache_path.exists():
            logits = teacher.submit(inputs[start : start + _TEACHER_CHUNK_SIZE])()
            # Given a path, `np.save` would append ".npy" to it.
            with write_atomically(cache_path) as partial_path, partial_path.open("wb") as file:
                np.save(file, logits)
        chunks.append(np.load(cache_path))
    return np.concatenate(chunks)


def _train_gate(
    model_directory: Path,
    config: ModelConfig,
    inputs: TokenBatch,
    teacher_logits: Logits,
    context: RunContext,
) -> GateNetwork:
    embeddings = load_classifier(model_directory, config).encoder.get_input_embeddings().weight
    assert isinstance(embeddings, Tensor)
    torch.manual_seed(0)
    network = GateNetwork(config, embeddings.detach())
    device = torch.device(context.device.value)

    def compute_calibrated_log_odds(logits: Tensor) -> Tensor:
        log_odds = logits[:, LITERAL_INDEX + 1 :].logsumexp(1) - logits[:, LITERAL_INDEX]
        return config.calibration.slope * log_odds + config.calibration.intercept

    def compute_loss(indices: NDArray[np.intp]) -> Tensor:
        logits = network(*to_tensors(inputs[indices], device)).float()
        target_logits = torch.from_numpy(teacher_logits[indices]).to(device)
        target_scores = compute_calibrated_log_odds(target_logits).sigmoid()
        senses = slice(LITERAL_INDEX + 1, None)
        meaning_losses = nn.functional.cross_entropy(
            logits[:, senses], target_logits[:, senses].softmax(1), reduction="none"
        )
        binary_loss = nn.functional.binary_cross_entropy_with_logits(
            compute_calibrated_log_odds(logits), target_scores
        )
        return binary_loss + _MEANING_LOSS_WEIGHT * (target_scores * meaning_losses).mean()

    stage = Stage(
        name="Distilling",
        learning_rate=_LEARNING_RATE,
        batch_size=_BATCH_SIZE,
        epoch_count=_EPOCH_COUNT,
    )
    trainer = Trainer(network, context, weight_decay=_WEIGHT_DECAY)
    trainer.fit(stage, EpochData(inputs.lengths, compute_loss))
    return network
