import pytest
import torch

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.models.cloze_classifier import to_tensors
from codeword.models.config import ModelConfig
from codeword.models.loading import load_classifier
from tests.support.token_batches import encode_varied_texts


@pytest.fixture
def network():
    config = ModelConfig.load(BUNDLED_MODEL_DIRECTORY)
    return load_classifier(BUNDLED_MODEL_DIRECTORY, config).requires_grad_(False)


def test_forward_matches_transformers_bert_layer_internals(detector, network):
    """Fails if transformers renames or changes the layer internals that the classifier calls."""
    batch = encode_varied_texts(detector)
    fusion_inputs = []
    network.fusion.register_forward_pre_hook(lambda _, inputs: fusion_inputs.extend(inputs))
    network.compute_logits(batch)

    tokens, target_mask = to_tensors(batch, "cpu")
    is_target = target_mask.unsqueeze(2)
    embeddings = network.encoder.get_input_embeddings()(tokens) + is_target * network.gap_marker
    states = network.encoder(inputs_embeds=embeddings, attention_mask=tokens != 0)[0]
    expected = torch.cat([states[:, 0], (states * is_target).sum(1) / is_target.sum(1)], dim=1)
    assert torch.allclose(fusion_inputs[0], expected, atol=1e-3)


@pytest.mark.slow
def test_half_precision_encoder_preserves_probabilities(detector, network):
    batch = encode_varied_texts(detector)
    expected = network.compute_logits(batch).softmax(1)
    network.encoder.half()
    assert torch.allclose(network.compute_logits(batch).softmax(1), expected, atol=0.01)
