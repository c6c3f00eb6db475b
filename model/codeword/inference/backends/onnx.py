"""Run the int8 networks on a CPU with ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from codeword.inference.backends.base import Device, Logits
from codeword.inference.backends.cpu_quota import get_available_cpu_count
from codeword.models.config import GRAPH_FILE, ModelConfig
from codeword.models.token_batch import TokenBatch

# Importing ONNX Runtime writes a device id and queues telemetry events unless this is set first.
# `disable_telemetry_events()` runs too late. Importing any part of `codeword` imports this module.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_MICRO_BATCH_SIZE = 8
_MAX_THREAD_COUNT = 4  # a micro-batch is too small to use more


def create_session(
    graph_path: Path, thread_count: int, may_overflow: bool = False
) -> onnxruntime.InferenceSession:
    """Load `graph_path` into a CPU session with `thread_count` intra-op threads.

    `may_overflow` selects the slower int8 kernel that cannot saturate on x86 CPUs without VNNI.
    """
    onnxruntime.disable_telemetry_events()  # for a program that imported ONNX Runtime first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = 4  # fatal only, since failures are also raised as exceptions
    # Between runs, spinning threads would take CPU time from term matching and other workers.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if may_overflow:
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(
        graph_path,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # slower than the unfused operators
    )


class OnnxBackend:
    """Runs the int8 encoder on the CPU. A row's logits are bit-identical in any batch."""

    device = Device.CPU

    def __init__(self, model_directory: Path, config: ModelConfig) -> None:
        thread_count = min(get_available_cpu_count(), _MAX_THREAD_COUNT)
        self._session = create_session(
            model_directory / GRAPH_FILE, thread_count, may_overflow=not config.int8_headroom
        )
        self.description = f"the CPU, with {thread_count} thread{'s' * (thread_count > 1)}"
        self._class_count = len(config.classes)

    def submit(self, batch: TokenBatch) -> Callable[[], Logits]:
        """Compute the logits of `batch` synchronously, and return a function that returns them."""
        logits = np.empty((len(batch), self._class_count), dtype=np.float32)
        # Rows of equal length need no padding, which would change the order of summation.
        for length in set(batch.lengths.tolist()):
            same_length_indices = np.flatnonzero(batch.lengths == length)
            for start in range(0, len(same_length_indices), _MICRO_BATCH_SIZE):
                indices = same_length_indices[start : start + _MICRO_BATCH_SIZE]
                logits[indices] = self._session.run(None, batch[indices].to_model_inputs())[0]
        return lambda: logits
