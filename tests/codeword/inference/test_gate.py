import csv
from itertools import islice

import pytest

from codeword import Detector
from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from tests.support.posts import LITERAL_TEXT, VARIED_TEXTS

EASY_CODED_TEXT = "rolled a fat joint and smoked some weed"


def scan_and_count_encoded(texts, **options):
    detector = Detector.load(device="cpu", **options)
    flags_by_text = detector.scan(texts, include_literal=True)
    return [flag for flags in flags_by_text for flag in flags], detector.encoded_count


@pytest.fixture(scope="module")
def texts():
    with (BUNDLED_MODEL_DIRECTORY / "synthetic-labels.csv").open(encoding="utf-8") as file:
        return [*VARIED_TEXTS, *(row["text"] for row in islice(csv.DictReader(file), 0, None, 25))]


def test_gate_classifies_easy_candidates_without_encoder():
    flags, encoded_count = scan_and_count_encoded([LITERAL_TEXT, EASY_CODED_TEXT])
    assert [flag.flagged and flag.meaning for flag in flags] == [False, "marijuana", "marijuana"]
    assert encoded_count == 0


def test_disabled_gate_routes_every_candidate_to_encoder():
    assert scan_and_count_encoded([LITERAL_TEXT, EASY_CODED_TEXT], gate=False)[1] == 3


def test_gate_routes_unknown_term_to_encoder(write_file):
    lexicon = write_file("lexicon.csv", "term,category\nlake,drug\n")
    assert scan_and_count_encoded([LITERAL_TEXT], lexicon=lexicon)[1] == 1


@pytest.mark.parametrize("threshold", [None, 0.05, 0.95])
@pytest.mark.slow
def test_gate_changes_at_most_2_percent_of_predictions(texts, threshold):
    gated, encoded_count = scan_and_count_encoded(texts, threshold=threshold)
    ungated, _ = scan_and_count_encoded(texts, threshold=threshold, gate=False)
    changed_count = sum(
        first.flagged != second.flagged for first, second in zip(gated, ungated, strict=True)
    )
    assert changed_count <= 0.02 * len(gated)
    assert encoded_count < len(gated)
