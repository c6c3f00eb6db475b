import pytest

from codeword import InputError, ignore_progress
from codeword.research.detection import DetectionDataset, read_passages, write_passages
from codeword.research.detection.passages import Passage, parse_marked_phrase
from tests.support.research_fixtures import format_passage_csv


def test_review_file_escapes_formulas_and_round_trips(tmp_path):
    passages = [
        Passage(parse_marked_phrase('=1+1, he "<passed away>"'), True),
        Passage(parse_marked_phrase("@ @ @ @ so <let go>"), False),
    ]
    path = tmp_path / "review.csv"

    write_passages(path, passages, for_review=True)

    assert "\n\"'=1+1" in path.read_text()
    assert DetectionDataset(path, ignore_progress, review_file=path).cleaned_passages == passages


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("no mark", 1), "line 2: the text must mark exactly 1 phrase.*got 0"),
        (("<two> <marks>", 1), "exactly 1 phrase.*got 2"),
        (("<late>", "maybe"), r"`label` must be 1 \(euphemistic\)"),
    ],
)
def test_read_passages_reports_invalid_row(write_file, row, message):
    with pytest.raises(InputError, match=message):
        read_passages(write_file("labels.csv", format_passage_csv([row])))


def test_parse_marked_phrase_ignores_comparison_operators():
    assert parse_marked_phrase("if a < b he <passed away> -> sad").word == "passed away"
