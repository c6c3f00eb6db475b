"""Fine-tune the classifier on labeled and distantly supervised examples."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from codeword.evaluation.metrics import BinaryMetrics
from codeword.inference.backends.pytorch import TorchBackend
from codeword.inference.postprocessing import softmax
from codeword.inference.tokenizer import WindowTokenizer
from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.config import LITERAL_INDEX, ModelConfig
from codeword.models.token_batch import TokenBatch
from codeword.training.config import TrainingConfig
from codeword.training.data.dataset import TrainingDataset
from codeword.training.data.examples import Example, encode_targets
from codeword.training.losses import compute_hierarchical_loss
from codeword.training.precision import create_autocast
from codeword.training.replay import ReplayLoss
from codeword.training.trainer import EpochData, RunContext, Stage, Trainer

log = logging.getLogger(__name__)

_HEAD_LR_MULTIPLIER = 10
_HELD_OUT_LR_MULTIPLIER = 0.25
# The classes of an added category are untrained, while the rest of the network has converged.
_NEW_CLASS_LR_MULTIPLIER = 300


class ClassifierTask:
    """Supplies `Trainer` with the examples and the loss of the classifier."""

    def __init__(
        self,
        network: ClozeClassifier,
        config: ModelConfig,
        model_directory: Path,
        dataset: TrainingDataset,
        training_config: TrainingConfig,
        context: RunContext,
        replay_loss: ReplayLoss | None = None,
    ) -> None:
        # Frozen word embeddings keep a term that is absent from the training data comparable.
        network.encoder.get_input_embeddings().requires_grad_(False)
        self._network = network
        self.config = config
        self.extends_base_model = replay_loss is not None
        self._tokenizer = WindowTokenizer(model_directory, config.tokens)
        self._device = context.device
        new_class_multipliers = dict.fromkeys(["meanings", "bias"], _NEW_CLASS_LR_MULTIPLIER)
        self._trainer = Trainer(
            network,
            context,
            seed=training_config.seed,
            head_lr_multiplier=_HEAD_LR_MULTIPLIER,
            lr_multipliers=new_class_multipliers if replay_loss else None,
        )
        self._dataset = dataset
        self._training_config = training_config
        self._replay_loss = replay_loss
        self.backend = TorchBackend(network.eval(), context.device)

    def fit_training_set(self) -> None:
        """Train on the training set, and log the validation metrics after each epoch."""
        stage = Stage(
            name="Fitting",
            learning_rate=self._training_config.effective_learning_rate,
            batch_size=self._training_config.batch_size,
            epoch_count=self._training_config.epoch_count,
        )
        sample_epoch = partial(self._sample_epoch, self._dataset.splits.training)
        self._trainer.fit(stage, sample_epoch, self._log_validation_metrics)

    def fit_held_out_examples(self) -> None:
        """Train on the held-out examples for one epoch at a reduced learning rate.

        Training examples are mixed in to limit forgetting.
        """
        splits, training_config = self._dataset.splits, self._training_config
        held_out = splits.validation + splits.withheld
        replayed = Random(training_config.seed).choices(splits.training, k=len(held_out))
        stage = Stage(
            name="Fitting held-out examples",
            learning_rate=training_config.effective_learning_rate * _HELD_OUT_LR_MULTIPLIER,
            batch_size=training_config.batch_size,
        )
        self._trainer.fit(stage, partial(self._sample_epoch, 2 * held_out + replayed))

    def predict_probabilities(self, examples: Sequence[Example]) -> NDArray[np.float64]:
        """Return the class probabilities of `examples`. A base model's senses count as literal."""
        with create_autocast(self._device):
            logits = torch.from_numpy(self.backend.submit(self._encode_inputs(examples))())
        if self._replay_loss:
            logits = self._replay_loss.merge_base_classes(logits)
        return softmax(logits.numpy())

    def build_sample_inputs(self) -> TokenBatch:
        """Return representative inputs for quantization: the training set and any replay inputs."""
        inputs = self._encode_inputs(self._dataset.splits.training)
        if self._replay_loss:
            return TokenBatch.concatenate([inputs, self._replay_loss.inputs])
        return inputs

    def _log_validation_metrics(self, epoch_number: int) -> None:
        examples = self._dataset.splits.validation
        is_coded = (example.sense is not None for example in examples)
        is_flagged = self.predict_probabilities(examples)[:, LITERAL_INDEX] < 0.5
        metrics = BinaryMetrics.from_predictions(is_coded, is_flagged)
        log.info("epoch validated: epoch=%d metrics=%s", epoch_number, metrics)

    def _encode_inputs(self, examples: Sequence[Example]) -> TokenBatch:
        return self._tokenizer.encode(example.window for example in examples)

    def _sample_epoch(self, examples: Sequence[Example], rng: np.random.Generator) -> EpochData:
        examples = [*examples, *self._sample_distant_examples(len(examples), Random(rng.bytes(8)))]
        inputs = self._drop_tokens(self._encode_inputs(examples), rng)
        targets = encode_targets(examples, self.config.classes)

        def compute_loss(indices: NDArray[np.intp]) -> Tensor:
            logits = self._network.compute_logits(inputs[indices])
            batch_targets = torch.from_numpy(targets[indices]).to(logits.device)
            if not self._replay_loss:
                return compute_hierarchical_loss(logits, batch_targets)
            batch_size = self._training_config.batch_size
            replay_loss = self._replay_loss.compute_loss(self._network, batch_size, rng)
            # The base model's calibration is kept, so the new classes are learned through it.
            logits = self.config.calibration.slope * self._replay_loss.merge_base_classes(logits)
            return compute_hierarchical_loss(logits, batch_targets) + replay_loss

        return EpochData(inputs.lengths, compute_loss)

    def _sample_distant_examples(self, labeled_count: int, rng: Random) -> list[Example]:
        training_config, sampler = self._training_config, self._dataset.distant_sampler
        if not training_config.labels:
            return []
        sources = [
            (sampler.sample_plain_name_examples, training_config.plain_name_example_ratio),
            (sampler.sample_ordinary_word_examples, training_config.ordinary_word_example_ratio),
            (sampler.sample_background_examples, training_config.background_example_ratio),
        ]
        return [
            example
            for sample_examples, ratio in sources
            for example in sample_examples(round(ratio * labeled_count), rng)
        ]

    def _drop_tokens(self, inputs: TokenBatch, rng: np.random.Generator) -> TokenBatch:
        """Remove either the term or a few context tokens from each row of `inputs`."""
        training_config, target_mask = self._training_config, inputs.target_mask
        positions = np.arange(inputs.tokens.shape[1])
        is_term = target_mask & (target_mask.cumsum(axis=1) > 1)
        is_context = ~target_mask & (positions > 0) & (positions < inputs.lengths[:, None] - 1)
        drops_term = rng.random((len(inputs), 1)) < training_config.term_drop_probability
        drops_token = rng.random(is_context.shape) < training_config.token_drop_probability
        is_dropped = np.where(drops_term, is_term, is_context & drops_token)
        order = is_dropped.argsort(axis=1, kind="stable")  # moves dropped tokens to the end
        tokens = np.where(is_dropped, self.config.tokens.padding, inputs.tokens)
        return TokenBatch(
            np.take_along_axis(tokens, order, axis=1),
            np.take_along_axis(target_mask & ~is_dropped, order, axis=1),
            inputs.lengths - is_dropped.sum(axis=1, dtype=np.int32),
        )
