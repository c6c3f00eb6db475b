import pytest

from tests.support.cli import parse_jsonl, run_cli
from tests.support.posts import CODED_TEXT

POST = f'{{"text": "{CODED_TEXT}", "file": "file", "variable": "variable", "flag": "flag"}}'


@pytest.mark.parametrize(
    ("variables", "flags", "expected_id"),
    [
        ({}, [], "file"),
        ({"CODEWORD_ID_FIELD": "variable"}, [], "variable"),
        ({"CODEWORD_ID_FIELD": "variable"}, ["--id-field", "flag"], "flag"),
    ],
)
def test_config_precedence_is_flag_variable_file(write_file, variables, flags, expected_id):
    config_path = write_file(
        "c.toml", 'id_field = "file"\nbrokers = ["for:1", "another:2"]\nall = true\n'
    )
    environment = variables | {"CODEWORD_CONFIG": str(config_path)}
    process = run_cli("scan", *flags, stdin=POST, env=environment)
    assert parse_jsonl(process.stdout)[0]["id"] == expected_id


@pytest.mark.parametrize(
    ("toml", "variables", "flags"),
    [
        ("threshold = { drug = 0 }\nallow = ['ice cream']", {}, []),
        ("", {"CODEWORD_THRESHOLD": "drug=0,1", "CODEWORD_ALLOW": "ice cream,dry ice"}, []),
        ("", {}, ["--threshold", "drug=0", "--threshold", "1", "--allow-list", "phrases.txt"]),
    ],
)
def test_list_options_accept_file_variable_and_flags(write_file, toml, variables, flags):
    directory = write_file("phrases.txt", "dry ice\nIce Cream\n").parent
    arguments = ["--config", write_file("c.toml", toml), "--text", "ice cream and ice at nine"]
    process = run_cli("scan", *arguments, *flags, env=variables, cwd=directory)
    [result] = parse_jsonl(process.stdout)
    assert [flag["start"] for flag in result["flags"]] == [14]


@pytest.mark.parametrize(
    ("toml", "expected_message"),
    [
        ("treshold = 0.5", "unknown setting 'treshold'; did you mean 'threshold'?"),
        ("[scan]\nthreshold = 0.5", "[sections] are not supported"),
        ("threshold = ", "is not valid TOML"),
        ('threshold = "high"', "--threshold"),
    ],
)
def test_config_file_reports_invalid_content(write_file, toml, expected_message):
    process = run_cli("scan", "--text", "x", "--config", write_file("c.toml", toml))
    assert process.returncode == 2
    assert expected_message in process.stderr
