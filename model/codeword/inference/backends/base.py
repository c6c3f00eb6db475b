"""The interface between the detector and an inference backend."""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from codeword.models.token_batch import TokenBatch


class Device(StrEnum):
    """The device that runs the encoder. `AUTO` selects a GPU if one works, and else the CPU."""

    AUTO = auto()
    CPU = auto()
    CUDA = auto()


type Logits = NDArray[np.float32]
"""One row for each row of a token batch, and one column for each of the model's classes."""


class Backend(Protocol):
    """Runs the encoder on token batches."""

    device: Device
    description: str
    """A human-readable description of the device."""

    def submit(self, batch: TokenBatch) -> Callable[[], Logits]:
        """Start inference on `batch`, and return a function that waits for its logits."""
        ...
