import json

import pytest
from msgspec.structs import replace

from codeword import Device, ignore_progress
from codeword.research.detection import BUDGET, load_dataset, read_passages, run_experiment
from codeword.research.detection.config import SYSTEMS
from codeword.research.detection.passages import format_marked_phrase
from tests.support.research_fixtures import (
    TINY_HYPERPARAMETERS,
    format_passage_csv,
    write_detection_files,
)


@pytest.fixture(scope="module")
def config(encoder_name):
    return replace(BUDGET, encoder=encoder_name, **TINY_HYPERPARAMETERS)


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture(scope="module")
def report(dataset, config, output_directory):
    return run_experiment(dataset, [], config, output_directory, Device.CPU)


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_system_reaches_perfect_f1_on_synthetic_data(report, system):
    assert report.macro_f1[system].test.value == 1


@pytest.mark.slow
def test_experiment_writes_tables_and_plot(report, output_directory):
    assert "| ensemble |  | 1.000 (1.00 to 1.00) |" in (output_directory / "tables.md").read_text()
    assert "final_knn" in (output_directory / "macro-f1.svg").read_text()


@pytest.mark.slow
def test_results_json_has_public_keys(report, output_directory):
    results = json.loads((output_directory / "results.json").read_text())

    assert list(results) == ["macro_f1", "settings"]
    assert list(results["macro_f1"]["final"]) == ["dev", "test", "published", "training_rows"]
    assert list(results["macro_f1"]["final"]["dev"]) == ["value", "low", "high"]


def test_review_relabels_only_training_split_and_held_out_passages_are_excluded(config, tmp_path):
    write_detection_files(tmp_path)
    flipped_rows = [
        (format_marked_phrase(window), int(not label))
        for path in tmp_path.glob("*_split.csv")
        for window, label in read_passages(path)
    ]
    review_csv = format_passage_csv(flipped_rows, "label_new")
    (tmp_path / "candidate_replacements.csv").write_text(review_csv)
    test_csv = (tmp_path / "test_split.csv").read_text()
    (tmp_path / "augmentation_substitution.csv").write_text(test_csv)
    dataset = load_dataset(tmp_path, ignore_progress)

    report = run_experiment(dataset, ["final_sense"], config, tmp_path, Device.CPU)

    assert report.macro_f1["final_sense"].test.value == 0
    assert report.macro_f1["final_sense"].training_count == len(dataset.passages)
