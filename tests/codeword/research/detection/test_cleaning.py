import pytest

from codeword.research.common.text_encoder import TextEncoder
from codeword.research.detection.cleaning import compute_bert_scores, select_suspect_passages
from codeword.research.detection.passages import Passage, parse_marked_phrase
from codeword.research.detection.senses import TermSenses


def test_cleaning_selects_passages_whose_label_disagrees_with_rank(encoder_name):
    # With the tiny encoder, the score is highest where the substitution changes the least text.
    long_window = parse_marked_phrase("my uncle <let go> in hospital over the sea")
    short_window = parse_marked_phrase("<let go> so")
    senses = {"let go": TermSenses(["died vanished"], [])}
    mislabeled = [Passage(long_window, False), Passage(short_window, True)]
    consistent = [Passage(long_window, True), Passage(short_window, False)]
    encoder = TextEncoder(encoder_name)

    assert select_suspect_passages(mislabeled, senses, encoder, 20) == mislabeled
    assert select_suspect_passages(consistent, senses, encoder, 20) == []


def test_bert_score_is_one_for_identical_text_in_padded_batch(encoder_name):
    references = [parse_marked_phrase(text) for text in ("<so>", "my uncle <died> in hospital")]
    candidates = [references[0], references[1]._replace(word="passed away")]

    identical, changed = compute_bert_scores(TextEncoder(encoder_name), candidates, references, 20)

    assert identical == pytest.approx(1)
    assert changed < 0.99
