"""Round-trip throughput between the consumer processes and the scoring process."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness.parallel import measure_parallel_throughput
from codeword import Device
from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.backends.base import Backend, Logits
from codeword.inference.backends.remote import RemoteBackend
from codeword.inference.tokenizer import WindowTokenizer
from codeword.matching.context_window import Window
from codeword.models.config import ModelConfig
from codeword.models.token_batch import TokenBatch

_REQUEST_COUNT = 2000


class _StubBackend:
    """A backend that returns constant logits, so that only the IPC overhead is measured."""

    device, description = Device.CPU, "stub"

    def __init__(self, class_count: int) -> None:
        self._class_count = class_count

    def submit(self, batch: TokenBatch) -> Callable[[], Logits]:
        return lambda: np.ones((len(batch), self._class_count), np.float32)


def measure_ipc_throughput(consumer_count: int, batch_size: int) -> float:
    """Return the sentences per second of `consumer_count` clients, in requests of `batch_size`."""
    config = ModelConfig.load(BUNDLED_MODEL_DIRECTORY)
    tokenizer = WindowTokenizer(BUNDLED_MODEL_DIRECTORY, config.tokens)
    batch = tokenizer.encode([Window("a", "b", "c")] * batch_size)
    backend = _StubBackend(len(config.classes))
    return measure_parallel_throughput(
        [partial(_prepare_job, RemoteBackend(backend), batch) for _ in range(consumer_count)]
    )


def _prepare_job(backend: Backend, batch: TokenBatch) -> Callable[[], int]:
    return lambda: sum(len(backend.submit(batch)()) for _ in range(_REQUEST_COUNT))
