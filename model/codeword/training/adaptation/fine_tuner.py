"""Fine-tune copies of a base model on verdicts."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor

from codeword.detector import Detector
from codeword.evaluation.evaluator import predict_labeled_spans
from codeword.inference.tokenizer import WindowTokenizer
from codeword.labels import Label
from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.loading import load_classifier
from codeword.models.token_batch import TokenBatch
from codeword.results import Flag
from codeword.training.adaptation.dataset import VerdictDataset, get_term_key
from codeword.training.artifacts import ModelWriter
from codeword.training.data.examples import Example, encode_targets
from codeword.training.losses import compute_hierarchical_loss
from codeword.training.replay import ReplayLoss
from codeword.training.trained_model import TrainedModel
from codeword.training.trainer import EpochData, RunContext, Stage, Trainer

# Verdicts are repeated up to this count, so that the training time barely depends on their number.
_TARGET_EXAMPLE_COUNT = 1_000
_MAX_REPEAT_COUNT = 15
_BATCH_SIZE = 16
_LEARNING_RATE = 7e-5


class FineTuner:
    """Creates adapted copies of `base_model` in `context.checkpoint_directory`."""

    def __init__(
        self,
        base_model: TrainedModel,
        base_detector: Detector,
        dataset: VerdictDataset,
        replay_loss: ReplayLoss,
        context: RunContext,
    ) -> None:
        self._base_model = base_model
        self._dataset = dataset
        self._replay_loss = replay_loss
        self._context = context
        labels = dataset.labels if base_model.config.gate else []  # only the gate needs these
        flags = predict_labeled_spans(base_detector, labels)
        self._misclassified_labels = {
            label
            for label, flag in zip(labels, flags, strict=True)
            if flag and _is_misclassified(flag, label)
        }

    def create_model(self, name: str, labels: Sequence[Label]) -> TrainedModel:
        """Fine-tune the base model on `labels`, and write it to the subdirectory `name`."""
        base_directory, config = self._base_model
        examples = self._build_examples(labels)
        tokenizer = WindowTokenizer(base_directory, config.tokens)
        inputs = tokenizer.encode(example.window for example in examples)
        network = self._train_network(name, inputs, encode_targets(examples, config.classes))

        self._context.progress(f"{name}, exporting", 0, None)
        writer = ModelWriter(self._context.checkpoint_directory / name, self._base_model)
        writer.write_lexicon(self._dataset.lexicon)
        sample_inputs = TokenBatch.concatenate([inputs, self._replay_loss.inputs])
        config = writer.write_classifier(network, config, sample_inputs)
        if config.gate:
            # The gate is not retrained, so it would repeat its errors on these terms.
            removed_terms = set(map(get_term_key, self._misclassified_labels.intersection(labels)))
            terms = [term for term in config.gate.terms if term not in removed_terms]
            config = replace(config, gate=replace(config.gate, terms=terms))
        return writer.finalize(config)

    def _build_examples(self, labels: Sequence[Label]) -> list[Example]:
        verdict_examples, rng = self._dataset.create_examples(labels), Random(0)
        repeat_count = min(_MAX_REPEAT_COUNT, max(1, round(_TARGET_EXAMPLE_COUNT / len(labels))))
        examples = verdict_examples * repeat_count
        for _ in range(repeat_count):
            examples += self._dataset.substitute_terms(verdict_examples, rng)
        return examples

    def _train_network(
        self, name: str, inputs: TokenBatch, targets: NDArray[np.intp]
    ) -> ClozeClassifier:
        network = load_classifier(*self._base_model)
        network.encoder.get_input_embeddings().requires_grad_(False)

        def prepare_epoch(rng: np.random.Generator) -> EpochData:
            def compute_loss(indices: NDArray[np.intp]) -> Tensor:
                logits = network.compute_logits(inputs[indices])
                batch_targets = torch.from_numpy(targets[indices]).to(logits.device)
                loss = compute_hierarchical_loss(logits, batch_targets)
                return loss + self._replay_loss.compute_loss(network, _BATCH_SIZE, rng)

            return EpochData(inputs.lengths, compute_loss)

        stage = Stage(
            name=name,
            learning_rate=_LEARNING_RATE,
            batch_size=_BATCH_SIZE,
            group_by_length=False,  # grouping would fill a batch with copies of one verdict
        )
        Trainer(network, self._context).fit(stage, prepare_epoch)
        return network


def _is_misclassified(flag: Flag, verdict: Label) -> bool:
    has_other_meaning = flag.meaning and verdict.meaning and flag.meaning != verdict.meaning
    return flag.flagged != verdict.coded or bool(has_other_meaning)
