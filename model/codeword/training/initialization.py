"""Initialize a classifier from a pretrained encoder or from a base model."""

from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from codeword.errors import InputError
from codeword.inference.identity_terms import IDENTITY_TERMS
from codeword.inference.tokenizer import WindowTokenizer
from codeword.matching.context_window import Window
from codeword.models.cloze_classifier import ClozeClassifier
from codeword.models.config import ModelConfig, TokenLayout
from codeword.models.loading import load_classifier
from codeword.models.pretrained_encoder import load_pretrained_encoder
from codeword.training.artifacts import ModelWriter
from codeword.training.config import TrainingConfig
from codeword.training.data.taxonomy import Taxonomy
from codeword.training.trained_model import TrainedModel

_INITIAL_THRESHOLD = 0.5


def initialize_classifier(
    training_config: TrainingConfig, taxonomy: Taxonomy, writer: ModelWriter
) -> tuple[ClozeClassifier, ModelConfig]:
    """Return an untrained classifier for `taxonomy` on `training_config.encoder`, and its config.

    The encoder's tokenizer is written with `writer`.
    """
    encoder, tokenizer = load_pretrained_encoder(training_config.encoder)
    if encoder.config.model_type != "bert":
        raise InputError(
            f"encoder {training_config.encoder!r} must have the model type 'bert', as MiniLM does, "
            f"got {encoder.config.model_type!r}"
        )
    writer.write_tokenizer(tokenizer.backend_tokenizer)
    config = ModelConfig(
        categories=taxonomy.categories,
        thresholds=dict.fromkeys(taxonomy.categories, _INITIAL_THRESHOLD),
        tokens=TokenLayout(
            context_tokens=training_config.context_tokens,
            word_tokens=training_config.word_tokens,
            start=tokenizer.cls_token_id,
            separator=tokenizer.sep_token_id,
            mask=tokenizer.mask_token_id,
            padding=tokenizer.pad_token_id,
            identity_terms=" ".join(IDENTITY_TERMS),
        ),
        encoder=encoder.config.to_diff_dict(),
    )
    network = ClozeClassifier(config, encoder).eval()
    _initialize_class_embeddings(network, config, taxonomy, writer.directory)
    return network, config


def extend_classifier(
    base_model: TrainedModel, taxonomy: Taxonomy
) -> tuple[ClozeClassifier, ModelConfig]:
    """Return the classifier of `base_model` with `taxonomy`'s classes appended, and its config.

    The config has no gate, so that calibration scores every occurrence with the encoder.
    """
    base_config = base_model.config
    config = replace(
        base_config,
        categories=base_config.categories | taxonomy.categories,
        thresholds=base_config.thresholds | dict.fromkeys(taxonomy.categories, _INITIAL_THRESHOLD),
        gate=None,
    )
    network = ClozeClassifier(config).eval()
    weights = network.state_dict()
    for name, value in load_classifier(base_model.directory, base_config).state_dict().items():
        weights[name][: len(value)] = value
    _initialize_class_embeddings(network, config, taxonomy, base_model.directory)
    return network, config


@torch.no_grad()
def _initialize_class_embeddings(
    network: ClozeClassifier, config: ModelConfig, taxonomy: Taxonomy, model_directory: Path
) -> None:
    """Set each class embedding of `taxonomy` to the mean encoding of the class's plain names."""
    tokenizer = WindowTokenizer(model_directory, config.tokens)
    for index, sense in enumerate(filter(None, config.classes)):
        if sense.category in taxonomy.categories:
            names = taxonomy.plain_names.get(sense, [sense.category])
            inputs = tokenizer.encode(Window("", name, "") for name in names).to_model_inputs()
            tokens = torch.from_numpy(np.delete(inputs["tokens"], 1, axis=1))  # drops [MASK]
            states = network.encoder(tokens, tokens != config.tokens.padding).last_hidden_state
            network.meanings[index] = states[:, 0].mean(0)
