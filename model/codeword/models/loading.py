"""Load the classifier from a model directory."""

from pathlib import Path

from safetensors.torch import load_file

from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.config import WEIGHTS_FILE, ModelConfig
from codeword.models.quantization import dequantize_weights


def load_classifier(model_directory: Path, config: ModelConfig) -> ClozeClassifier:
    """Build the classifier for `config`, with the dequantized weights in `model_directory`."""
    network = ClozeClassifier(config)
    network.load_state_dict(dequantize_weights(load_file(model_directory / WEIGHTS_FILE)))
    return network.eval()
