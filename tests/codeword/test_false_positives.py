"""Benign texts on which filters are prone to false positives. None is in the training data."""

import pytest

from scripts import ROOT

IDENTITIES = "Black white Mexican Muslim Jewish gay lesbian trans deaf female male elderly"


def read_probes(name):
    return (ROOT / "data" / "probes" / f"{name}.txt").read_text("utf-8").splitlines()


def test_identity_term_does_not_change_scores(detector):
    def compute_scores(identity):
        texts = [
            template.format(identity)
            for template in [*read_probes("identity"), "a {} man sold me ice"]
        ]
        texts[-1] = texts[-1].replace("a elderly", "an elderly")
        return [
            [flag.score for flag in flags] for flags in detector.scan(texts, include_literal=True)
        ]

    expected_scores, *other_scores = map(compute_scores, IDENTITIES.split())
    assert sum(map(len, expected_scores)) > 50
    assert all(scores == expected_scores for scores in other_scores)


@pytest.mark.parametrize("probe_name", ["medical", "recovery", "news", "dialect"])
def test_false_positive_rate_on_probes_is_at_most_4_percent(detector, probe_name):
    texts = read_probes(probe_name)
    assert sum(map(bool, detector.scan(texts))) <= 0.04 * len(texts)
