from itertools import product

import pytest

from codeword import Detector, InputError
from codeword.training import distill_model
from tests.support.cli import run_cli
from tests.support.training_fixtures import (
    SENSES_BY_TEMPLATE,
    TERMS,
    TINY_MODEL_DIRECTORY,
    generate_gate_posts,
)


def predict_meanings(detector):
    texts = [f"so {template.format(term)}" for template, term in product(SENSES_BY_TEMPLATE, TERMS)]
    return [[flag.meaning for flag in flags] for flags in detector.scan(texts)]


@pytest.mark.slow
def test_distil_gate_matches_teacher_and_reduces_encoder_calls(write_file, tmp_path):
    posts_path = write_file("posts.txt", "\n".join(generate_gate_posts()))
    options = ["--model", TINY_MODEL_DIRECTORY, "--out", tmp_path / "model", "--device", "cpu"]
    result = run_cli("distil", posts_path, *options)
    assert result.returncode == 0, result.stderr

    teacher = Detector.load(TINY_MODEL_DIRECTORY, device="cpu")
    student = Detector.load(tmp_path / "model", device="cpu")
    expected = [["meth"]] * 4 + [["pistol"]] * 4 + [[]] * 8
    assert predict_meanings(student) == predict_meanings(teacher) == expected
    assert student.encoded_count < teacher.encoded_count / 2
    assert student.model_version != teacher.model_version


def test_distill_model_rejects_too_few_occurrences_and_leaves_nothing(write_file, tmp_path):
    posts_path = write_file("posts.txt", "\n".join(generate_gate_posts()[:50]))
    with pytest.raises(InputError, match="at least 2,000 distinct term occurrences"):
        distill_model([posts_path], tmp_path / "model", TINY_MODEL_DIRECTORY)
    assert list(tmp_path.iterdir()) == [posts_path]
