"""Write model directories. No other module creates or copies a model's files."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from codeword.io.atomic import write_atomically
from codeword.io.hashing import hash_files
from codeword.io.lexicon_file import format_lexicon_csv
from codeword.lexicon import Lexicon
from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.config import (
    GATE_GRAPH_FILE,
    GATE_WEIGHTS_FILE,
    GRAPH_FILE,
    LEXICON_FILE,
    MODEL_FORMAT_VERSION,
    PLAIN_NAMES_FILE,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    ModelConfig,
)
from codeword.models.gate_network import GateNetwork
from codeword.models.token_batch import TokenBatch
from codeword.training.export import export_classifier, export_gate
from codeword.training.trained_model import TrainedModel

_REQUIRED_FILES = (GRAPH_FILE, WEIGHTS_FILE, TOKENIZER_FILE, LEXICON_FILE, PLAIN_NAMES_FILE)
_GATE_FILES = (GATE_GRAPH_FILE, GATE_WEIGHTS_FILE)


class ModelWriter:
    """Assembles a model in `directory`. A part that is not written is that of `base_model`.

    Each part is on disk as soon as it is written, because later training steps load it from there.
    """

    def __init__(self, directory: Path, base_model: TrainedModel | None = None) -> None:
        self.directory = directory
        directory.mkdir(exist_ok=True)
        if base_model:
            for name in _REQUIRED_FILES + (_GATE_FILES if base_model.config.gate else ()):
                shutil.copyfile(base_model.directory / name, directory / name)

    def write_tokenizer(self, tokenizer: Any) -> None:
        """Write `tokenizer`, a `tokenizers.Tokenizer`, with padding and truncation disabled."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.save(str(self.directory / TOKENIZER_FILE), pretty=False)

    def write_classifier(
        self, network: ClozeClassifier, config: ModelConfig, sample_inputs: TokenBatch
    ) -> ModelConfig:
        """Write `network` as int8, and return `config` updated to describe the exported graph.

        The quantization scales are computed from `sample_inputs`.
        """
        paths = self.directory / GRAPH_FILE, self.directory / WEIGHTS_FILE
        export_classifier(network, sample_inputs, *paths)
        return replace(config, int8_headroom=True)

    def write_gate(self, network: GateNetwork, sample_inputs: TokenBatch) -> None:
        """Write the gate `network` as int8, with quantization scales from `sample_inputs`."""
        paths = self.directory / GATE_GRAPH_FILE, self.directory / GATE_WEIGHTS_FILE
        export_gate(network, sample_inputs, *paths)

    def write_lexicon(self, lexicon: Lexicon | Path) -> None:
        """Write `lexicon`. A path is copied unchanged."""
        if isinstance(lexicon, Path):
            shutil.copyfile(lexicon, self.directory / LEXICON_FILE)
        else:
            self._write_entries(lexicon, LEXICON_FILE)

    def write_plain_names(self, plain_names: Lexicon) -> None:
        """Write `plain_names`."""
        self._write_entries(plain_names, PLAIN_NAMES_FILE)

    def finalize(self, config: ModelConfig) -> TrainedModel:
        """Write `config` in the current format, and return the complete model.

        Call it last: the model version is a hash of the weights and the JSON encoding of `config`.
        """
        weight_paths = [self.directory / WEIGHTS_FILE]
        if config.gate:
            weight_paths.append(self.directory / GATE_WEIGHTS_FILE)
        else:
            for name in _GATE_FILES:  # an interrupted run with other inputs may have left them
                (self.directory / name).unlink(missing_ok=True)
        config = replace(config, format=MODEL_FORMAT_VERSION, version="")
        digest = hash_files(weight_paths, msgspec.json.encode(config).decode())
        config = replace(config, version=f"ffi-{digest}")
        config.save(self.directory)
        return TrainedModel(self.directory, config)

    def _write_entries(self, lexicon: Lexicon, name: str) -> None:
        (self.directory / name).write_text(format_lexicon_csv(lexicon.entries.values()), "utf-8")


def publish_model(model: TrainedModel, output_directory: Path) -> None:
    """Copy `model` to `output_directory` atomically. A failure leaves no staging directory."""
    with ExitStack() as cleanup, write_atomically(output_directory) as staging_directory:
        cleanup.callback(shutil.rmtree, staging_directory, ignore_errors=True)
        shutil.rmtree(staging_directory, ignore_errors=True)  # left by an interrupted run
        shutil.copytree(model.directory, staging_directory)
