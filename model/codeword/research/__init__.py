"""Reproductions of published systems and of their experiments. Requires the `train` extra."""

from codeword.research.common.tables import Table
from codeword.research.options import Augmentation, Preset

__all__ = ["Augmentation", "Preset", "Table"]
