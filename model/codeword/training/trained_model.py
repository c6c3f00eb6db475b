"""Read a model directory that training extends, adapts or distills."""

from pathlib import Path
from typing import NamedTuple, Self

from codeword.detector import Detector
from codeword.inference.backends.base import Device
from codeword.io.lexicon_file import load_lexicon
from codeword.lexicon import Lexicon
from codeword.models.config import LEXICON_FILE, PLAIN_NAMES_FILE, ModelConfig


class TrainedModel(NamedTuple):
    """A model directory and its parsed config, so that a run reads config.json once."""

    directory: Path
    config: ModelConfig

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Read the config of the model in `directory`."""
        return cls(directory, ModelConfig.load(directory))

    def load_lexicon(self) -> Lexicon:
        """Load the model's lexicon."""
        return load_lexicon(self.directory / LEXICON_FILE, self.config.categories)

    def load_plain_names(self) -> Lexicon:
        """Load the model's plain names as a lexicon."""
        return load_lexicon(self.directory / PLAIN_NAMES_FILE, self.config.categories)

    def create_detector(self, lexicon: Lexicon, device: Device) -> Detector:
        """Load the model on `device` as a detector of the terms in `lexicon`."""
        return Detector.from_config(self.directory, self.config, lexicon, device)
