"""The training loop: epochs, seeding, batching, the learning-rate schedule and checkpoints."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from codeword.inference.backends.base import Device
from codeword.progress import ProgressCallback
from codeword.training.batching import create_length_grouped_batches
from codeword.training.checkpoints import load_checkpoint, save_checkpoint
from codeword.training.precision import create_autocast

log = logging.getLogger(__name__)

_WARMUP_FRACTION = 0.06
_MAX_GRADIENT_NORM = 1.0


class RunContext(NamedTuple):
    """What the stages of one training run share."""

    device: Device
    progress: ProgressCallback
    checkpoint_directory: Path


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The hyperparameters of one call of `Trainer.fit`."""

    name: str
    """Labels the progress and names the checkpoint. It does not affect the weights.

    Trainers that share a checkpoint directory must use different names.
    """
    learning_rate: float
    batch_size: int
    epoch_count: int = 1
    warmup_steps: int | None = None
    """If None or 0, a fixed fraction of all steps."""
    group_by_length: bool = True
    """Whether to batch examples of similar length, which minimizes padding."""


class EpochData(NamedTuple):
    """The examples of one epoch, which the trainer addresses by index."""

    lengths: NDArray[np.int32]
    """The token count of each example."""
    compute_loss: Callable[[NDArray[np.intp]], Tensor]
    """Returns the loss on the examples at the given indices."""


class Trainer:
    """Trains one network with AdamW. A resumed run yields the same weights as an unbroken one."""

    def __init__(
        self,
        network: nn.Module,
        context: RunContext,
        *,
        seed: int = 0,
        weight_decay: float = 0.01,
        head_lr_multiplier: float = 1,
        lr_multipliers: Mapping[str, float] | None = None,
    ) -> None:
        """Move `network` to `context.device`, and create its optimizer.

        Args:
            network: The network to train in place.
            context: The device, progress callback and checkpoint directory.
            seed: Determines the random number generators of every epoch.
            weight_decay: The weight decay of AdamW.
            head_lr_multiplier: Scales the learning rate of parameters outside `network.encoder`.
            lr_multipliers: Overrides the multiplier of individual parameters, by name.
        """
        self._network = network.to(context.device.value)
        self._context = context
        self._seed = seed % 2**64  # NumPy rejects negative seeds
        self._previous_epoch_count = 0
        parameters_by_multiplier = defaultdict(list)
        for name, parameter in network.named_parameters():
            default = 1 if name.startswith("encoder.") else head_lr_multiplier
            parameters_by_multiplier[(lr_multipliers or {}).get(name, default)].append(parameter)
        groups = [
            {"params": parameters, "lr_multiplier": multiplier}
            for multiplier, parameters in parameters_by_multiplier.items()
        ]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=weight_decay, fused=True)

    def fit(
        self,
        stage: Stage,
        data: EpochData | Callable[[np.random.Generator], EpochData],
        on_epoch_end: Callable[[int], None] | None = None,
    ) -> None:
        """Train for the epochs of `stage` that its checkpoint has not completed.

        The network is left in evaluation mode. A later call continues with the same optimizer.
        The state of torch's global generator afterward depends on whether the stage was resumed.

        Args:
            stage: The hyperparameters.
            data: The examples and their loss, or a function that samples them for each epoch from
                the given generator. Other randomness must come from torch's global generator.
            on_epoch_end: Called with the 1-based epoch number, before the checkpoint is saved.
        """
        # The epoch offset distinguishes the stages of one trainer that share a name.
        file_name = f"{stage.name}-{self._previous_epoch_count}.safetensors"
        checkpoint = self._context.checkpoint_directory / file_name
        completed_count = 0
        if checkpoint.exists():
            completed_count = load_checkpoint(checkpoint, self._network, self._optimizer)
            log.info(
                "stage resumed: stage=%r completed_epoch_count=%d", stage.name, completed_count
            )
        self._network.eval()
        for epoch_index in range(completed_count, stage.epoch_count):
            rng = self._seed_epoch(self._previous_epoch_count + epoch_index)
            self._train_epoch(stage, epoch_index, data(rng) if callable(data) else data, rng)
            if on_epoch_end:
                on_epoch_end(epoch_index + 1)
            save_checkpoint(checkpoint, self._network, self._optimizer, epoch_index + 1)
        self._previous_epoch_count += stage.epoch_count

    def _seed_epoch(self, epoch_index: int) -> np.random.Generator:
        """Seed torch and return a NumPy generator, both from the seed and `epoch_index` alone."""
        rng = np.random.default_rng([self._seed, epoch_index])
        torch.manual_seed(int(rng.spawn(1)[0].integers(2**63)))
        return rng

    def _train_epoch(
        self, stage: Stage, epoch_index: int, data: EpochData, rng: np.random.Generator
    ) -> None:
        lengths = data.lengths if stage.group_by_length else np.zeros_like(data.lengths)
        batches = create_length_grouped_batches(lengths, stage.batch_size, rng)
        scheduler = self._create_scheduler(stage, epoch_index, len(batches))
        description = f"{stage.name}, epoch {epoch_index + 1} of {stage.epoch_count}"
        self._context.progress(description, 0, len(batches))
        self._network.train()
        for step, indices in enumerate(batches, 1):
            with create_autocast(self._context.device):
                loss = data.compute_loss(indices)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM)
            self._optimizer.step()
            self._optimizer.zero_grad()
            scheduler.step()
            self._context.progress(description, step, len(batches))
        self._network.eval()

    def _create_scheduler(
        self, stage: Stage, epoch_index: int, batch_count: int
    ) -> torch.optim.lr_scheduler.LRScheduler:
        """Return the linear schedule of `stage`, positioned at the start of `epoch_index`.

        It is rebuilt for each epoch, since `batch_count` can vary, so it needs no checkpoint.
        """
        for group in self._optimizer.param_groups:
            group["initial_lr"] = stage.learning_rate * group["lr_multiplier"]
        steps_per_epoch = batch_count + 1  # step 0 is skipped, since its learning rate is 0
        total_steps = steps_per_epoch * stage.epoch_count
        scheduler: torch.optim.lr_scheduler.LRScheduler = get_linear_schedule_with_warmup(
            self._optimizer,
            num_warmup_steps=stage.warmup_steps or math.ceil(_WARMUP_FRACTION * total_steps),
            num_training_steps=total_steps,
            last_epoch=epoch_index * steps_per_epoch,
        )
        return scheduler
