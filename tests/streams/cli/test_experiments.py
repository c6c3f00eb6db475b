import csv
import json

import pytest

from tests.support.cli import parse_jsonl, run_cli, run_cli_in_terminal
from tests.support.research_fixtures import write_detection_files, write_identification_files


@pytest.fixture
def identification_command(tmp_path):
    paths = write_identification_files(tmp_path)
    options = [f"--{name}={paths[name]}" for name in ("meanings", "slang", "background", "vectors")]
    return ["eval", "identification", f"--corpus={paths['drug']}", *options]


@pytest.fixture
def encoder_option(tmp_path):
    return f"--encoder={write_detection_files(tmp_path)}"


@pytest.mark.slow
def test_eval_identification_prints_json_when_piped(identification_command, tmp_path):
    options = ["--system=SelfEDI", "--category=drug", "--pretraining-tokens=9", "--sentences=25"]

    process = run_cli(*identification_command, *options, cwd=tmp_path)

    assert process.returncode == 0, process.stderr
    summary = json.loads(process.stdout)
    assert [summary[key] for key in ("terms", "acc@1", "acc@2", "acc@3")] == [3, 1, 1, 1]
    assert summary["settings"]["pretraining"]["most_tokens"] == 9
    assert summary["settings"]["sentences"] == 25
    assert (tmp_path / "identification" / "tables.md").exists()


def test_eval_identification_requires_one_corpus_per_category(identification_command):
    process = run_cli(*identification_command, "--category=drug", "--category=weapon")

    assert process.returncode == 2
    assert "one --corpus for each" in process.stderr


@pytest.mark.slow
def test_eval_detection_prints_table_on_terminal(encoder_option, tmp_path):
    output = run_cli_in_terminal(
        "eval", "detection", tmp_path, encoder_option, "--system=term", "--out", tmp_path
    )

    assert "Macro-F1" in output
    assert "0.853" in output


@pytest.mark.slow
def test_euphemism_commands_clean_augment_train_and_classify(encoder_option, tmp_path):
    labels_path, review_path, augmented_path = (
        tmp_path / f"{name}.csv" for name in ("train_split", "review", "augmented")
    )
    detector_directory = tmp_path / "detector"
    train_options = [encoder_option, "--system=final", "--epochs=15", "--learning-rate=0.003"]
    utterance = "so my uncle <passed away> in hospital"
    commands = [
        ["clean", labels_path, "--out", review_path, encoder_option],
        ["augment", labels_path, tmp_path / "corpus.txt", "--out", augmented_path],
        [
            "train",
            labels_path,
            "--review",
            review_path,
            "--out",
            detector_directory,
            *train_options,
        ],
        ["ask", detector_directory, utterance],
    ]

    processes = [run_cli("euphemism", *command) for command in commands]

    for process in processes:
        assert process.returncode == 0, process.stderr
    assert review_path.read_text().startswith("utterance,label,label_new\n")
    augmented_rows = csv.DictReader(augmented_path.read_text().splitlines())
    assert [row["label"] for row in augmented_rows] == ["1", "0"]
    [prediction] = parse_jsonl(processes[-1].stdout)
    assert (prediction["phrase"], prediction["euphemistic"]) == ("passed away", True)
    assert "already exists" in run_cli("euphemism", *commands[0]).stderr

    process = run_cli("euphemism", "ask", detector_directory, "no marked phrase", utterance)

    assert process.returncode == 1
    assert "text:1: the text must mark exactly 1 phrase" in process.stderr
    assert parse_jsonl(process.stdout) == [prediction | {"id": "text:2"}]
