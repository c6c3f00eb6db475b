"""Copy a model directory with a newly distilled gate."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.errors import InputError
from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import resolve_device
from codeword.io.atomic import open_staging_directory, validate_output_directory
from codeword.io.hashing import hash_files
from codeword.io.lexicon_file import load_lexicon
from codeword.io.post_reader import read_corpora
from codeword.models.config import (
    GRAPH_FILE,
    LEXICON_FILE,
    PLAIN_NAMES_FILE,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    ModelConfig,
)
from codeword.progress import ProgressCallback, ignore_progress
from codeword.training.artifacts import ModelWriter
from codeword.training.distillation.gate_training import MIN_OCCURRENCE_COUNT, distill_gate
from codeword.training.trained_model import TrainedModel
from codeword.training.trainer import RunContext

_HASHED_MODEL_FILES = (GRAPH_FILE, WEIGHTS_FILE, TOKENIZER_FILE, PLAIN_NAMES_FILE)


def distill_model(
    post_paths: Sequence[Path],
    output_directory: Path,
    model_directory: Path | None = None,
    lexicon_path: Path | None = None,
    device: Device = Device.AUTO,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Copy a model to `output_directory`, with a new gate that is trained on `post_paths`.

    Args:
        post_paths: Files of unlabeled posts.
        output_directory: The model directory to create. It must be absent or empty. A run with
            unchanged files resumes from `<output_directory>.partial`.
        model_directory: The model to copy, by default the bundled one.
        lexicon_path: A lexicon that replaces the model's own.
        device: The device to train on.
        progress: Receives the current step's description, completed count and total count.

    Raises:
        InputError: An argument is unusable, or the posts contain too few term occurrences.
    """
    validate_output_directory(output_directory)
    model_directory = model_directory or BUNDLED_MODEL_DIRECTORY
    lexicon_path = lexicon_path or model_directory / LEXICON_FILE
    config = replace(ModelConfig.load(model_directory), gate=None)
    lexicon = load_lexicon(lexicon_path, config.categories)
    device, _ = resolve_device(device)
    model_paths = [model_directory / name for name in _HASHED_MODEL_FILES]
    run_hash = hash_files([*post_paths, lexicon_path, *model_paths], "")
    with open_staging_directory(output_directory, run_hash) as paths:
        writer = ModelWriter(paths.staging_directory, TrainedModel(model_directory, config))
        writer.write_lexicon(lexicon_path)
        context = RunContext(device, progress, paths.checkpoint_directory)
        gate = distill_gate(writer, config, lexicon, read_corpora(post_paths, progress), context)
        if gate is None:
            shutil.rmtree(paths.staging_directory)
            raise InputError(
                f"a gate requires at least {MIN_OCCURRENCE_COUNT:,} distinct term occurrences, "
                "in enough posts to hold some out"
            )
        writer.finalize(replace(config, gate=gate))
