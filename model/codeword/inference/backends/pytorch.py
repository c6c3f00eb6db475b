"""Run the encoder with PyTorch. On a GPU, it uses half precision and CUDA graphs."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from codeword.inference.backends.base import Device, Logits
from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.config import ModelConfig
from codeword.models.loading import load_classifier
from codeword.models.token_batch import TokenBatch

# A CUDA graph has a static shape, so a micro-batch is padded to one of a few sizes and widths.
_MICRO_BATCH_SIZES = {Device.CUDA: (16, 64, 256, 512, 1024), Device.CPU: (1, 4, 8, 16, 32)}
_NARROW_WIDTHS = (16, 24)


def has_gpu() -> bool:
    """Return whether torch finds a usable CUDA device."""
    return torch.cuda.is_available()


class _StaticShapeRunner:
    """Runs the network on micro-batches of one shape, through input buffers at fixed addresses."""

    def __init__(self, network: ClozeClassifier, size: int, width: int) -> None:
        self._network = network
        self._tokens = torch.ones((size, width), dtype=torch.int64, device=network.bias.device)
        self._target_mask = torch.ones_like(self._tokens, dtype=torch.float32)
        self._graph: torch.cuda.CUDAGraph | None = None

    def capture_graph(self, memory_pool: Any) -> None:
        """Capture the forward pass as a CUDA graph that allocates from `memory_pool`."""
        self._forward()  # a warm-up, since lazy library initialization cannot be captured
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, memory_pool):
            self._logits = self._forward()

    def compute_logits(self, tokens: Tensor, target_mask: Tensor) -> Tensor:
        """Return the logits for `tokens` and `target_mask`, valid until any runner runs again.

        Unused rows of the input buffers keep their previous contents.
        """
        row_count, width = len(tokens), self._tokens.shape[1]
        self._tokens[:row_count] = tokens[:, :width]
        self._target_mask[:row_count] = target_mask[:, :width]
        if self._graph is None:
            return self._forward()[:row_count]
        self._graph.replay()
        return self._logits[:row_count]

    def _forward(self) -> Tensor:
        attention_mask = self._tokens != self._network.layout.padding
        logits: Tensor = self._network(self._tokens, self._target_mask, attention_mask)
        return logits


class TorchBackend:
    """Runs a `ClozeClassifier` on micro-batches of static shapes."""

    @torch.inference_mode()
    def __init__(self, network: ClozeClassifier, device: Device) -> None:
        self.device = device
        on_gpu = device is Device.CUDA
        self.description = (
            f"the GPU {torch.cuda.get_device_name()}" if on_gpu else "the CPU, with torch"
        )
        self._class_count = len(network.bias)
        self._micro_batch_sizes = _MICRO_BATCH_SIZES[device]
        max_width = network.layout.width
        self._widths = sorted({min(width, max_width) for width in (*_NARROW_WIDTHS, max_width)})
        self._runners = {
            (size, width): _StaticShapeRunner(network, size, width)
            for size in self._micro_batch_sizes
            for width in self._widths
        }
        self._runner_lock = Lock()

    @classmethod
    def load(cls, model_directory: Path, config: ModelConfig, device: Device) -> Self:
        """Load the classifier of `model_directory` and `config` onto `device`.

        On a GPU, also convert the encoder to half precision and capture the CUDA graphs.
        """
        network = load_classifier(model_directory, config).to(device.value)
        backend = cls(network, device)
        if device is Device.CUDA:
            network.encoder.half()
            backend._capture_graphs()
        return backend

    @torch.inference_mode()
    def _capture_graphs(self) -> None:
        memory_pool = torch.cuda.graph_pool_handle()
        for runner in reversed(self._runners.values()):  # smaller shapes reuse the largest's memory
            runner.capture_graph(memory_pool)

    def submit(self, batch: TokenBatch) -> Callable[[], Logits]:
        """Start inference on `batch`, and return a function that waits for its logits.

        On a GPU this does not block, so the caller can tokenize its next batch concurrently. A
        batch that runs out of memory is halved and retried.
        """
        try:
            return self._enqueue_batch(batch)
        except torch.OutOfMemoryError:
            if len(batch) <= 1:
                raise
        # Retried outside the handler, whose traceback keeps the failed attempt's tensors alive.
        torch.cuda.empty_cache()
        midpoint = len(batch) // 2
        half_logits = [self.submit(half)() for half in (batch[:midpoint], batch[midpoint:])]
        return lambda: np.concatenate(half_logits)

    @torch.inference_mode()
    def _enqueue_batch(self, batch: TokenBatch) -> Callable[[], Logits]:
        order = np.argsort(batch.lengths)
        batch = batch[order]
        tokens, target_mask = self._to_device(batch.tokens), self._to_device(batch.target_mask)
        on_gpu = self.device is Device.CUDA
        logits = torch.empty((len(batch), self._class_count), pin_memory=on_gpu)
        with self._runner_lock:
            for start in range(0, len(batch), self._micro_batch_sizes[-1]):
                row_slice = slice(start, start + self._micro_batch_sizes[-1])
                lengths = batch.lengths[row_slice]
                size = next(size for size in self._micro_batch_sizes if size >= len(lengths))
                width = next(width for width in self._widths if width >= lengths[-1])
                device_logits = self._runners[size, width].compute_logits(
                    tokens[row_slice], target_mask[row_slice]
                )
                logits[row_slice].copy_(device_logits, non_blocking=True)
        completion_event = None
        if on_gpu:
            # A blocking event sleeps. The default busy-waits, on a core that a consumer needs.
            completion_event = torch.cuda.Event(blocking=True)  # type: ignore[no-untyped-call]
            completion_event.record()

        def wait_for_logits() -> Logits:
            if completion_event:
                completion_event.synchronize()
            logits_in_input_order: Logits = logits.numpy()[np.argsort(order)]
            return logits_in_input_order

        return wait_for_logits

    def _to_device(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        if self.device is Device.CUDA:
            return tensor.pin_memory().cuda(non_blocking=True)
        return tensor
