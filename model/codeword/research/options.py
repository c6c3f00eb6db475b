"""The option values of the experiments, importable without torch."""

from enum import StrEnum, auto

from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import resolve_device


class Preset(StrEnum):
    """A hyperparameter set: the paper's, a smaller one for a CPU, or either by device."""

    AUTO = auto()
    BUDGET = auto()
    PAPER = auto()

    def select_config[T](self, budget: T, paper: T, device: Device) -> tuple[T, Device]:
        """Return `budget` or `paper`, and the resolved `device`. `AUTO` selects `paper` on CUDA."""
        device, _ = resolve_device(device)
        is_paper = self is Preset.PAPER or (self is Preset.AUTO and device is Device.CUDA)
        return paper if is_paper else budget, device


class Augmentation(StrEnum):
    """A method of labeling unlabeled text: by embedding similarity or by sense substitution."""

    REPRESENTATION = auto()
    SENSE = auto()
