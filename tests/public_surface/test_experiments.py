"""The outputs of `eval identification/detection/discovery` and of the `euphemism` commands."""

import json

import pytest

from tests.support.research_fixtures import write_detection_files, write_identification_files

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def identification_inputs(tmp_path_factory):
    return write_identification_files(tmp_path_factory.mktemp("identification"))


@pytest.fixture(scope="module")
def detection_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("detection")
    write_detection_files(directory)
    return directory


@pytest.fixture
def run_experiment(invoke_cli, tmp_path, assert_snapshot):
    """Return a function that runs `eval NAME`, checks its files and returns `results.json`."""

    def run_experiment(name, *arguments):
        directory = tmp_path / name
        output = invoke_cli("eval", name, *arguments, "--out", directory, "--device=cpu")
        assert_snapshot(f"{name} files", sorted(path.name for path in directory.iterdir()))
        results = json.loads((directory / "results.json").read_text())
        assert json.loads(output) == results
        return results

    return run_experiment


def test_identification_results_keep_keys(
    identification_inputs, run_experiment, assert_keys, assert_snapshot
):
    paths = identification_inputs | {
        "corpus": identification_inputs["drug"],
        "word-encoder": identification_inputs["encoder"],
    }
    names = "corpus meanings slang labels background vectors encoder word-encoder"
    results = run_experiment("identification", *(f"--{n}={paths[n]}" for n in names.split()))

    settings = results.pop("settings") | {"encoder": "<path>", "word_encoder": "<path>"}
    assert_snapshot("identification settings", settings)
    assert_keys("identification", results, maps={"systems"})
    assert_snapshot(
        "identification systems",
        {item["basis"]: sorted(item["systems"]) for item in results["experiments"]},
    )


def test_detection_results_keep_keys(
    detection_directory, run_experiment, assert_keys, assert_snapshot
):
    directory = detection_directory
    # The file names of EUREKA's augmented data enable all systems without a sentence encoder.
    for name in ("augmentation_representation.csv", "augmentation_substitution.csv"):
        (directory / name).write_text("utterance,label\nthen my uncle <passed away>,1\n")
    results = run_experiment("detection", directory, "--encoder", directory / "encoder")

    assert_snapshot("detection settings", results.pop("settings") | {"encoder": "<path>"})
    assert_keys("detection", results, maps={"macro_f1"})
    assert_snapshot("detection systems", sorted(results["macro_f1"]))


def test_discovery_results_keep_keys(
    identification_inputs, run_experiment, assert_keys, assert_snapshot
):
    paths = identification_inputs | {"corpus": identification_inputs["drug"]}
    names = "corpus slang labels background vectors encoder"
    results = run_experiment("discovery", *(f"--{n}={paths[n]}" for n in names.split()))

    assert_keys("discovery", results, maps={"systems"})
    assert_snapshot("discovery systems", sorted(results["systems"]))


def test_euphemism_tables_keep_headers(detection_directory, invoke_cli, write_file, tmp_path):
    labels = detection_directory / "train_split.csv"
    senses = write_file("senses.csv", "term,euphemistic,literal\npassed away,died,vanished\n")
    options = ["--senses", senses, "--encoder", detection_directory / "encoder"]
    review, augmented = tmp_path / "review.csv", tmp_path / "augmented.csv"

    invoke_cli("euphemism", "clean", labels, *options, "--out", review)
    corpus = detection_directory / "corpus.txt"
    invoke_cli("euphemism", "augment", labels, corpus, *options, "--out", augmented)

    assert review.read_text().startswith("utterance,label,label_new\n")
    assert augmented.read_text().startswith("utterance,label\n")


def test_euphemism_train_keeps_directory_layout(
    detection_directory, invoke_cli, tmp_path, assert_snapshot
):
    from safetensors.numpy import load_file

    directory = tmp_path / "detector"
    arguments = [detection_directory / "train_split.csv", "--out", directory, "--epochs=1"]
    arguments += ["--encoder", detection_directory / "encoder", "--device=cpu"]
    invoke_cli("euphemism", "train", *arguments)

    layout = {
        "files": sorted(str(path.relative_to(directory)) for path in directory.rglob("*.*")),
        "euphemisms.json": json.loads((directory / "euphemisms.json").read_text()),
        "head tensors": sorted(load_file(directory / "final_knn" / "head.safetensors")),
    }
    assert_snapshot("euphemism detector", layout)
