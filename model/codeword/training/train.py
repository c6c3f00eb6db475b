"""Train a model, from the input files to the model directory."""

import logging
from pathlib import Path

import torch
from msgspec.structs import replace

from codeword.evaluation.metrics import BinaryMetrics
from codeword.inference.backends.base import Device
from codeword.inference.backends.selection import resolve_device
from codeword.io.atomic import open_staging_directory, validate_output_directory
from codeword.io.post_reader import read_corpora
from codeword.progress import ProgressCallback, ignore_progress
from codeword.training.artifacts import ModelWriter
from codeword.training.calibration import calibrate_model
from codeword.training.config import TrainingConfig
from codeword.training.data.dataset import load_dataset
from codeword.training.distillation.gate_training import MIN_OCCURRENCE_COUNT, distill_gate
from codeword.training.fine_tuning import ClassifierTask
from codeword.training.initialization import extend_classifier, initialize_classifier
from codeword.training.replay import ReplayLoss
from codeword.training.trained_model import TrainedModel
from codeword.training.trainer import RunContext

log = logging.getLogger(__name__)


def train_model(
    training_config: TrainingConfig,
    output_directory: Path,
    device: Device = Device.AUTO,
    progress: ProgressCallback = ignore_progress,
) -> BinaryMetrics:
    """Train the model that `training_config` specifies, and write it to `output_directory`.

    Args:
        training_config: The input files and hyperparameters. A run with an equal config and
            unchanged files resumes from `<output_directory>.partial`.
        output_directory: The model directory to create. It must be absent or empty.
        device: The device to train on.
        progress: Receives the current step's description, completed count and total count.

    Returns:
        The metrics on the validation set, measured before the model is trained on that set.

    Raises:
        InputError: An input file, `output_directory` or `device` is unusable.
    """
    validate_output_directory(output_directory)
    device, _ = resolve_device(device)
    base_directory = training_config.base_model
    base_model = TrainedModel.from_directory(base_directory) if base_directory else None
    dataset = load_dataset(training_config, base_model, progress)
    with open_staging_directory(output_directory, training_config.compute_run_hash()) as paths:
        context = RunContext(device, progress, paths.checkpoint_directory)
        writer = ModelWriter(paths.staging_directory, base_model)
        lexicon, plain_names = dataset.lexicon, dataset.taxonomy.build_plain_name_lexicon()
        torch.manual_seed(training_config.seed)
        if base_model:
            lexicon = base_model.load_lexicon().merge(lexicon)
            plain_names = base_model.load_plain_names().merge(plain_names)
            network, config = extend_classifier(base_model, dataset.taxonomy)
            progress("Scoring with the base model", 0, None)
            replay_loss = ReplayLoss(base_model, dataset.replay_windows, device)
        else:
            network, config = initialize_classifier(training_config, dataset.taxonomy, writer)
            replay_loss = None
        writer.write_lexicon(lexicon)
        writer.write_plain_names(plain_names)

        task = ClassifierTask(
            network, config, writer.directory, dataset, training_config, context, replay_loss
        )
        task.fit_training_set()
        progress("Selecting thresholds", 0, None)
        config, metrics = calibrate_model(task, dataset, writer.directory)
        if training_config.labels:
            task.fit_held_out_examples()
        progress("Exporting", 0, None)
        config = writer.write_classifier(network, config, task.build_sample_inputs())

        if base_model:
            gate = base_model.config.gate
        else:
            posts = read_corpora([*training_config.corpora, *training_config.background], progress)
            posts = (post for post in posts if post.source not in training_config.excluded_sources)
            if not (gate := distill_gate(writer, config, lexicon, posts, context)):
                log.info(
                    "gate skipped: too few term occurrences, min_occurrence_count=%d",
                    MIN_OCCURRENCE_COUNT,
                )
        writer.finalize(replace(config, gate=gate))
    return metrics
