import json
import random
import shutil
import sys
from itertools import batched

import pytest

from codeword import Detector, InputError, Post
from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.cascade import Cascade
from codeword.results import MAX_FLAGS
from scripts import ROOT
from tests.support.posts import CODED_TEXT, LITERAL_TEXT, VARIED_TEXTS

MODEL_WITHOUT_GATE = ROOT / "tests" / "fixtures" / "model-without-gate"


def test_scan_distinguishes_coded_from_literal_occurrence(detector):
    [coded], [literal] = detector.scan([CODED_TEXT, LITERAL_TEXT], include_literal=True)
    assert (coded.start, coded.end, coded.text, coded.term) == (7, 10, "ice", "ice")
    assert (coded.flagged, coded.category, coded.meaning) == (True, "drug", "methamphetamine")
    assert (literal.term, literal.flagged) == ("ice", False)
    assert detector.scan([CODED_TEXT, LITERAL_TEXT]) == [[coded], []]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("he keeps a loaded nine in the holster under his jacket", "weapon"),
        ("we were about to have sex when the rubber broke", "sexuality"),
    ],
)
def test_scan_flags_non_drug_categories(detector, text, category):
    [[flag]] = detector.scan([text])
    assert flag.category == category


def test_scan_gives_obfuscated_term_original_span_and_same_score(detector):
    [plain], [obfuscated] = detector.scan([CODED_TEXT, CODED_TEXT.replace("ice", "1\u200bCe")])
    assert (obfuscated.text, obfuscated.term, obfuscated.score) == ("1\u200bCe", "ice", plain.score)


def test_flag_ranks_top_three_meanings(detector):
    [[flag]] = detector.scan([CODED_TEXT])
    scores = [meaning.score for meaning in flag.meanings]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    assert flag.meanings[0].meaning == flag.meaning


@pytest.mark.slow
def test_scan_output_is_independent_of_batch(detector):
    expected = {text: detector.scan([text], include_literal=True)[0] for text in VARIED_TEXTS}
    shuffled_texts = random.Random(1).sample(VARIED_TEXTS, len(VARIED_TEXTS))
    batched_flags = detector.scan(
        [" ".join(VARIED_TEXTS[:50]), *shuffled_texts], include_literal=True
    )[1:]
    assert dict(zip(shuffled_texts, batched_flags, strict=True)) == expected


@pytest.mark.parametrize(
    ("chunk_count", "expected_events"),
    [(0, ""), (1, "submit wait"), (3, "submit submit wait submit wait wait")],
)
def test_scan_submits_next_chunk_before_waiting(
    detector, monkeypatch, chunk_count, expected_events
):
    events = []

    def wait_for_predictions():
        events.append("wait")
        return {}

    def submit_chunk(*_):
        events.append("submit")
        return wait_for_predictions

    monkeypatch.setattr("codeword.detector._CANDIDATE_CHUNK_SIZE", 1)
    monkeypatch.setattr(Cascade, "submit", submit_chunk)
    detector.scan([CODED_TEXT] * chunk_count)
    assert events == expected_events.split()


def test_scan_does_not_truncate_long_text(detector):
    text = "Nothing much happened that week. " * 30_000 + CODED_TEXT
    [[flag]] = detector.scan([text], include_literal=True)
    assert text[flag.start :].startswith("ice all night")


def test_scan_posts_caps_flags_and_counts_omitted(detector):
    [result], candidate_count = detector.scan_posts(
        [Post("1", "ice " * 5000)], include_literal=True
    )
    assert (len(result.flags), result.flags_omitted) == (MAX_FLAGS, 5000 - MAX_FLAGS)
    assert candidate_count == 5000


@pytest.mark.slow
def test_scan_memory_is_bounded_as_vocabulary_grows():
    detector = Detector.load(MODEL_WITHOUT_GATE, device="cpu")

    def scan_and_count_blocks(numbers):
        words = (f"w{number}x {'ice' * (number % 20 == 0)}" for number in numbers)
        detector.scan(map(" ".join, batched(words, 20, strict=True)))
        return sys.getallocatedblocks()

    blocks_with_full_caches = scan_and_count_blocks(range(80_000))
    assert scan_and_count_blocks(range(80_000, 240_000)) - blocks_with_full_caches < 10_000


def test_scan_classifies_term_absent_from_training(write_file):
    detector = Detector.load(
        lexicon=write_file("lexicon.csv", "term,category,meanings\nzorb,drug,cocaine\n")
    )
    [flag], literal = detector.scan(
        [
            "bought a gram of zorb from my dealer and snorted two lines, got so high",
            "the kids rolled down the hill in a zorb at the summer fair",
        ]
    )
    assert (flag.term, flag.meaning, literal) == ("zorb", "cocaine", [])


def test_result_json_has_every_schema_field(detector):
    [result], _ = detector.scan_posts([Post("p1", CODED_TEXT)])
    record = json.loads(result.to_json())
    [flag] = record.pop("flags")
    assert record == {
        "schema": 1,
        "id": "p1",
        "source": None,
        "created_at": None,
        "model": detector.model_version,
        "lexicon": detector.lexicon.fingerprint,
        "flags_omitted": 0,
    }
    assert " ".join(flag) == "start end text term category meaning score flagged meanings context"


def test_model_without_gate_reproduces_recorded_scores():
    detector = Detector.load(MODEL_WITHOUT_GATE, device="cpu")
    texts = ["so smoked the ice and got high", "so loaded the ice and fired it"]
    flags_by_text = detector.scan(
        [*texts, "so walked past the ice in the park"], include_literal=True
    )
    assert [flag.meaning for [flag] in flags_by_text] == ["meth", "pistol", None]
    assert [flag.score for [flag] in flags_by_text] == pytest.approx([1, 0.9988, 0.0008], abs=2e-4)


def test_scan_rejects_single_string(detector):
    with pytest.raises(TypeError, match="list of texts"):
        detector.scan(CODED_TEXT)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", '{"format": 99}', "model format 99, but the maximum supported is 2"),
        ("config.json", "{}", "not a Codeword model"),
        ("gate.safetensors", "truncated", "cannot load the model"),
        ("weights.safetensors", "truncated", "cannot load the model"),
    ],
)
def test_load_reports_cause_for_invalid_model_directory(tmp_path, name, content, message):
    model_directory = shutil.copytree(BUNDLED_MODEL_DIRECTORY, tmp_path / "model")
    (model_directory / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Detector.load(model_directory, device="cpu")
