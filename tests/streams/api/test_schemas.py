import json

import pytest
from jsonschema import Draft202012Validator

from codeword import SAMPLE_POSTS_PATH, Result, read_posts
from codeword_streams.api.schemas import PostInput, build_json_schema
from scripts import ROOT


def load_committed_schema(name):
    return json.loads((ROOT / "docs" / "schemas" / f"{name}.schema.json").read_text())


@pytest.mark.parametrize(("name", "struct_type"), [("post", PostInput), ("result", Result)])
def test_committed_schema_matches_generated_schema(name, struct_type):
    schema = load_committed_schema(name)

    Draft202012Validator.check_schema(schema)
    assert schema == build_json_schema(struct_type), "run `python -m deploy.generate`"


def test_post_schema_accepts_only_valid_posts():
    is_valid = Draft202012Validator(load_committed_schema("post")).is_valid

    assert all(is_valid(json.loads(line)) for line in SAMPLE_POSTS_PATH.read_text().splitlines())
    assert is_valid({"id": 1, "deleted": True})
    assert not any(map(is_valid, [{"id": 1}, {"text": 5}, {"text": "", "id": True}]))


def test_result_schema_accepts_only_valid_results(detector):
    is_valid = Draft202012Validator(load_committed_schema("result")).is_valid
    scan_output = detector.scan_posts(list(read_posts(SAMPLE_POSTS_PATH)), include_literal=True)
    results = [json.loads(result.to_json()) for result in scan_output.results]

    assert all(map(is_valid, results))
    assert not any(is_valid(results[0] | overrides) for overrides in ({"id": 1}, {"schema": 2}))
