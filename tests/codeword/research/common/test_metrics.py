import pytest
from sklearn.metrics import f1_score

from codeword.research.common.metrics import compute_macro_f1


def test_macro_f1_matches_scikit_learn_and_lies_inside_its_interval():
    targets, predictions = [True] * 70 + [False] * 30, [True] * 60 + [False] * 35 + [True] * 5

    estimate = compute_macro_f1(targets, predictions)

    assert estimate.value == pytest.approx(
        f1_score(targets, predictions, average="macro"), abs=1e-4
    )
    assert 0.7 < estimate.low < estimate.value < estimate.high < 0.95
