import pytest

from codeword.evaluation.metrics import compute_calibration_error, compute_metrics_with_intervals

TARGETS = [True] * 400
PREDICTIONS = [True, False] * 200


def test_bootstrap_interval_matches_binomial_interval():
    recall = compute_metrics_with_intervals(
        TARGETS, PREDICTIONS, list(map(str, range(400)))
    ).intervals["recall"]
    assert recall == pytest.approx((0.451, 0.549), abs=0.01)


def test_bootstrap_interval_widens_with_correlated_errors():
    groups = [f"{index // 50}/{index % 2}" for index in range(400)]
    lower, upper = compute_metrics_with_intervals(TARGETS, PREDICTIONS, groups).intervals["recall"]
    assert upper - lower > 0.35


def test_undefined_metric_is_none_and_has_no_interval():
    metrics = compute_metrics_with_intervals([False], [False], ["a"])
    assert (metrics.precision, metrics.f1, metrics.intervals) == (None, None, {})


@pytest.mark.parametrize(("score", "expected_error"), [(0.75, 0), (1.0, 0.25), (0.25, 0.5)])
def test_calibration_error_is_difference_between_score_and_positive_rate(score, expected_error):
    assert compute_calibration_error([True, True, True, False], [score] * 4) == expected_error
