import numpy as np
import pytest
from msgspec.structs import replace

from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.postprocessing import Postprocessor
from codeword.lexicon import Sense
from codeword.models.config import Calibration, ModelConfig

CATEGORIES = {"drug": ["a", "b", "c", "d"], "weapon": ["e"]}
ANY_DRUG = frozenset({Sense("drug", None)})


def build_prediction(probabilities, senses):
    """The order of `probabilities` is: literal, a to d, other drug, e, other weapon."""
    thresholds = dict.fromkeys(CATEGORIES, 0.5)
    config = ModelConfig.load(BUNDLED_MODEL_DIRECTORY)
    postprocessor = Postprocessor(
        replace(config, categories=CATEGORIES, thresholds=thresholds, calibration=Calibration())
    )
    row, class_weights = np.array([probabilities]), postprocessor.get_class_weights([senses])
    scores = postprocessor.compute_coded_scores(row, class_weights)
    [prediction] = postprocessor.build_predictions(row, class_weights, scores)
    return prediction


def test_coded_score_sums_only_categories_of_term():
    assert build_prediction([0.1, 0.2, 0, 0, 0, 0, 0.7, 0], ANY_DRUG)[:3] == (0.2, "drug", "a")


@pytest.mark.parametrize(
    "probabilities", [[0, 0.26, 0.25, 0.25, 0.24, 0, 0, 0], [0, 0.4, 0, 0, 0, 0.6, 0, 0]]
)
def test_uncertain_meaning_is_none_and_category_is_kept(probabilities):
    prediction = build_prediction(probabilities, ANY_DRUG)
    assert (prediction.category, prediction.meaning) == ("drug", None)
    assert prediction.meanings[0].meaning == "a"


def test_listed_meaning_ranks_first_unless_another_is_far_more_probable():
    listed_senses = frozenset({Sense("drug", "b")})
    assert build_prediction([0, 0.9, 0.1, 0, 0, 0, 0, 0], listed_senses).meaning == "b"
    assert build_prediction([0, 0.999, 0.001, 0, 0, 0, 0, 0], listed_senses).meaning == "a"
