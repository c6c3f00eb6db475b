from functools import partial

import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import load_file

from codeword.research.common.text_encoder import Pooling, TextEncoder
from codeword.research.detection.classifier import (
    PhraseClassifier,
    PhraseClassifierConfig,
    train_classifier,
)
from codeword.research.detection.config import PAPER, VARIANTS
from codeword.research.detection.passages import Passage, parse_marked_phrase
from tests.support.research_fixtures import (
    LABELS_BY_UTTERANCE,
    TINY_HYPERPARAMETERS,
    create_run_context,
    interrupt_and_resume,
)


@pytest.fixture
def config(encoder_name):
    hyperparameters = TINY_HYPERPARAMETERS | {"epoch_count": 6}
    return replace(PAPER, encoder=encoder_name, dropout=True, **hyperparameters)


def test_knn_interpolates_neighbor_labels_after_save_and_load(encoder_name, tmp_path):
    config = PhraseClassifierConfig(Pooling.TERM, 20)
    classifier = PhraseClassifier(TextEncoder(encoder_name), config)
    windows = [parse_marked_phrase(utterance) for utterance in LABELS_BY_UTTERANCE]
    head_probabilities = classifier.predict_probabilities(windows)

    classifier.build_knn_datastore([Passage(window, True) for window in windows])
    classifier.save(tmp_path)

    probabilities = PhraseClassifier.load(tmp_path, config).predict_probabilities(windows)
    assert probabilities == pytest.approx(0.7 * head_probabilities + 0.3)
    assert set(load_file(tmp_path / "head.safetensors")) == {"weight", "bias", "vectors", "labels"}


@pytest.mark.parametrize("is_last_epoch_best", [True, False])
def test_resumed_training_selects_same_weights_as_uninterrupted_run(
    dataset, dev_passages, config, tmp_path, is_last_epoch_best
):
    if not is_last_epoch_best:  # with inverted labels, the best epoch precedes the interruption
        dev_passages = [Passage(window, not label) for window, label in dev_passages]
    train = partial(train_classifier, VARIANTS["term"], dataset.passages, dev_passages, config)

    resumed = interrupt_and_resume(train, tmp_path / "resumed", epoch_number=5)

    expected = train(create_run_context(tmp_path / "uninterrupted"))
    torch.testing.assert_close(resumed.state_dict(), expected.state_dict(), rtol=0, atol=0)
    last_checkpoint = load_file(tmp_path / "resumed" / "Fitting-0.safetensors")
    assert resumed.head.weight.equal(last_checkpoint["network/head.weight"]) == is_last_epoch_best


def test_best_epoch_selection_ignores_partial_file(dataset, dev_passages, config, tmp_path):
    (tmp_path / "best-000.00000000.safetensors.partial").write_bytes(b"truncated")
    context = create_run_context(tmp_path)

    classifier = train_classifier(VARIANTS["term"], dataset.passages, dev_passages, config, context)

    [best_path] = tmp_path.glob("best-*.safetensors")
    assert classifier.head.weight.equal(load_file(best_path)["head.weight"])
