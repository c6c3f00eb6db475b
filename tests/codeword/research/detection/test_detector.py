import json

import pytest
from msgspec.structs import replace

from codeword import Device, InputError
from codeword.research.detection import BUDGET, PAPER, EuphemismDetector, train_detector
from codeword.research.detection.detector import compute_ensemble_scores
from tests.support.research_fixtures import LABELS_BY_UTTERANCE, TINY_HYPERPARAMETERS


@pytest.mark.parametrize("preset", [BUDGET, PAPER], ids=["budget", "paper"])
def test_saved_detector_classifies_marked_phrases(
    dataset, dev_passages, encoder_name, tmp_path, preset
):
    config = replace(preset, encoder=encoder_name, **TINY_HYPERPARAMETERS)
    train_detector(dataset, "ensemble", dev_passages, config, tmp_path / "original", Device.CPU)
    directory = (tmp_path / "original").rename(tmp_path / "moved")
    detector = EuphemismDetector.load(directory, "cpu")

    predictions = detector.ask([f"so {utterance}" for utterance in LABELS_BY_UTTERANCE])

    expected_labels = list(map(bool, LABELS_BY_UTTERANCE.values()))
    assert [prediction.euphemistic for prediction in predictions] == expected_labels
    assert predictions[0].phrase == "passed away"
    assert detector.ask([]) == []
    assert list(tmp_path.iterdir()) == [directory]
    member = {"pooling": "term", "context_tokens": config.context_tokens}
    assert json.loads((directory / "euphemisms.json").read_text()) == {
        "format": 1,
        "members": dict.fromkeys(["final", "final_sense", "final_knn"], member),
    }


def test_load_rejects_directory_without_detector(tmp_path):
    with pytest.raises(InputError, match=f"cannot load a euphemism detector from {tmp_path}"):
        EuphemismDetector.load(tmp_path)


def test_ensemble_score_follows_majority_against_one_confident_member():
    assert compute_ensemble_scores([[0.6, 0.4], [0.7, 0.45], [0.0, 1.0]]) == [0.6, 0.45]
