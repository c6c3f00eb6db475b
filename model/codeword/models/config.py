"""The file names of a model directory, and the schema of its `config.json`.

The field names of the structs are the stored keys.
"""

from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.errors import InputError
from codeword.lexicon import Sense

MODEL_FORMAT_VERSION = 2
"""From version 2 on, the gate's output may omit the last classes."""

CONFIG_FILE = "config.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
GATE_GRAPH_FILE = "gate.onnx"
GATE_WEIGHTS_FILE = "gate.safetensors"
TOKENIZER_FILE = "tokenizer.json"
LEXICON_FILE = "lexicon.csv"
PLAIN_NAMES_FILE = "plain-names.csv"

LITERAL_INDEX = 0
"""The index of the "literal" class. The senses follow it."""


class TokenLayout(msgspec.Struct, frozen=True):
    """The token budgets of a context window, and the ids of the special tokens."""

    context_tokens: int
    word_tokens: int
    start: int
    separator: int
    mask: int
    padding: int
    identity_terms: str = msgspec.field(name="unread_words")
    """The space-separated identity terms that the tokenizer removes from the context."""

    @property
    def width(self) -> int:
        """The maximum row length: the context, the word and three special tokens."""
        return self.context_tokens + self.word_tokens + 3


class Calibration(msgspec.Struct, frozen=True):
    """Platt scaling of the log-odds that an occurrence is coded."""

    slope: float = 1.0
    intercept: float = 0.0


class GateConfig(msgspec.Struct, frozen=True):
    """The conditions under which the gate defers to the encoder."""

    band: tuple[float, float]
    """A candidate whose gate score is between these bounds is routed to the encoder."""
    terms: list[str]
    """The keys of the terms that the gate was trained on. Others are routed to the encoder."""


class _VersionedConfig(msgspec.Struct, frozen=True, kw_only=True):
    format: int = MODEL_FORMAT_VERSION


class ModelConfig(_VersionedConfig, frozen=True, kw_only=True):
    """The contents of a model's `config.json`."""

    version: str = ""
    thresholds: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]]
    calibration: Calibration = Calibration()
    categories: dict[str, list[str]]
    tokens: TokenLayout
    encoder: dict[str, Any]
    """The encoder's transformers configuration."""
    int8_headroom: bool = False
    """Whether the graph's int8 activations are safe for the fast x86 kernel without VNNI."""
    gate: GateConfig | None = None

    def __post_init__(self) -> None:
        if self.thresholds.keys() != self.categories.keys():
            raise ValueError(
                f"`thresholds` must have one entry for each of {list(self.categories)}, "
                f"got {list(self.thresholds)}"
            )

    @property
    def classes(self) -> list[Sense | None]:
        """The sense of each of the model's outputs. None is "literal"."""
        return [None] + [
            Sense(category, meaning)
            for category, meanings in self.categories.items()
            for meaning in (*meanings, None)
        ]

    @classmethod
    def load(cls, model_directory: Path) -> Self:
        """Read the config in `model_directory`, or raise `InputError` if it is unusable."""
        path = model_directory / CONFIG_FILE
        try:
            document = path.read_bytes()
            format_version = msgspec.json.decode(document, type=_VersionedConfig).format
            if format_version > MODEL_FORMAT_VERSION:
                raise InputError(
                    f"{model_directory} has model format {format_version}, but the maximum "
                    f"supported is {MODEL_FORMAT_VERSION}; upgrade Codeword"
                )
            return msgspec.json.decode(document, type=cls)
        except OSError as error:
            raise InputError(
                f"{model_directory} is not a model directory: {path}: {error.strerror}"
            ) from error
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is not a Codeword model config: {error}") from error

    def save(self, model_directory: Path) -> None:
        """Write `config.json` into `model_directory`."""
        document = msgspec.json.format(msgspec.json.encode(self))
        (model_directory / CONFIG_FILE).write_bytes(document + b"\n")


def load_model_categories(model_directory: Path | None = None) -> dict[str, list[str]]:
    """Return the meanings by category of `model_directory`, or else of the bundled model.

    The weights are not loaded.
    """
    return ModelConfig.load(model_directory or BUNDLED_MODEL_DIRECTORY).categories


def get_lexicon_path(model_directory: Path | None = None) -> Path:
    """Return the path of the lexicon in `model_directory`, or else in the bundled model."""
    return (model_directory or BUNDLED_MODEL_DIRECTORY) / LEXICON_FILE
