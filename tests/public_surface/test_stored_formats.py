"""Model directories and data files: what is written now, and what an earlier release wrote."""

import json
import re
from importlib.resources import files
from itertools import product

import onnx
import pytest
from safetensors.numpy import load_file

SCORE_TOLERANCE = 0.02  # int8 kernels differ between CPUs
MODEL_FILE_NAMES = {
    "config.json",
    "gate.onnx",
    "gate.safetensors",
    "lexicon.csv",
    "model.onnx",
    "plain-names.csv",
    "tokenizer.json",
    "weights.safetensors",
}
TERMS = ["ice", "snow", "rock", "glass"]
TEMPLATES = [
    "smoked the {} and got high",
    "loaded the {} and fired it",
    "the {} looked lovely this morning",
]


@pytest.fixture
def assert_model_layout(assert_snapshot, assert_keys):
    """Return a function that snapshots the files, keys, tensors and graph ports in `directory`."""

    def assert_model_layout(directory, expected_format, ignore_other_files=False):
        config = json.loads((directory / "config.json").read_text())
        assert re.fullmatch(r"ffi-[0-9a-f]{12}", config["version"])
        assert config.pop("encoder")["model_type"] == "bert"  # transformers defines its keys
        assert_keys("config.json", config, maps={"categories", "thresholds"})

        assert config["format"] == expected_format
        layout = {}
        for path in directory.iterdir():
            if ignore_other_files and path.name not in MODEL_FILE_NAMES:
                continue
            if path.suffix == ".safetensors":
                # All encoder layers have the same tensors.
                layout[path.name] = {
                    re.sub(r"layer\.\d+", "layer.*", tensor_name): str(tensor.dtype)
                    for tensor_name, tensor in load_file(path).items()
                }
            elif path.suffix == ".onnx":
                graph = onnx.load(path, load_external_data=False).graph
                layout[path.name] = {
                    "inputs": [port.name for port in graph.input],
                    "outputs": [port.name for port in graph.output],
                }
            else:
                layout[path.name] = path.read_text().split("\n")[0] if path.suffix == ".csv" else ""
        assert_snapshot("model directory", layout)

    return assert_model_layout


def test_bundled_model_keeps_layout(assert_model_layout):
    assert_model_layout(files("codeword") / "bundled", expected_format=1, ignore_other_files=True)


@pytest.mark.slow
def test_trained_model_keeps_layout(invoke_cli, write_file, tmp_path, assert_model_layout):
    from tests.support.training_fixtures import OPENINGS, create_tiny_config

    create_tiny_config(tmp_path)  # writes the input files
    post = {"id": "1", "source": "forum", "text": "smoked the ice and got high"}
    write_file("posts.jsonl", json.dumps(post))
    write_file("marks.csv", "source,post,start,end,category,meaning\nforum,1,11,14,drug,meth\n")
    inputs = [
        ("--meanings", "meanings.csv"),
        ("--lexicon", "lexicon.csv"),
        ("--corpus", "corpus.txt"),
        ("--corpus", "posts.jsonl"),
        ("--marks", "marks.csv"),
        ("--background", "background.txt"),
        ("--encoder", "encoder"),
        ("--out", "trained"),
    ]
    options = [f"{flag}={tmp_path / name}" for flag, name in inputs]
    invoke_cli("train", tmp_path / "labels.jsonl", *options, "--epochs=2", "--device=cpu")
    trained_files = {path.name for path in (tmp_path / "trained").iterdir()}

    texts = [
        f"{opening} {template.format(term)}{'.' * period_count}"
        for opening, template, term, period_count in product(OPENINGS, TEMPLATES, TERMS, range(6))
    ]
    options = ["--model", tmp_path / "trained", "--out", tmp_path / "distilled", "--device=cpu"]
    invoke_cli("distil", write_file("posts.txt", "\n".join(texts)), *options)

    # `distil` copies the trained files and adds the gate, so one snapshot covers both commands.
    assert_model_layout(tmp_path / "distilled", expected_format=2)
    assert trained_files == MODEL_FILE_NAMES - {"gate.onnx", "gate.safetensors"}


@pytest.mark.parametrize(
    ("name", "expected_format"), [("model-without-gate", 1), ("model-format-2", 2)]
)
def test_stored_model_keeps_results(
    name, expected_format, invoke_cli, fixture_directory, assert_snapshot
):
    directory = fixture_directory / name
    assert json.loads((directory / "config.json").read_text())["format"] == expected_format
    texts = [f"--text=so {template.format('ice')}" for template in TEMPLATES]
    output = invoke_cli("scan", *texts, "--all", "--model", directory, "--device=cpu")
    rows = [
        [result["model"], result["lexicon"], flag["score"], flag["flagged"] and flag["meaning"]]
        for result in map(json.loads, output.splitlines())
        for flag in result["flags"]
    ]
    assert_snapshot(f"results of {name}", rows, SCORE_TOLERANCE)


@pytest.mark.slow
def test_stored_euphemism_detector_keeps_results(invoke_cli, fixture_directory, assert_snapshot):
    from codeword.research.detection import EuphemismDetector

    directory = fixture_directory / "euphemism-detector"
    texts = ["so my uncle <passed away> in hospital", "so the storm <passed away> over the sea"]
    output = invoke_cli("euphemism", "ask", directory, *texts, "--device=cpu")
    rows = [json.loads(line) for line in output.splitlines()]
    assert_snapshot("euphemism ask", rows, SCORE_TOLERANCE)

    predictions = EuphemismDetector.load(str(directory)).ask(texts)
    assert [(item.phrase, item.euphemistic, item.score) for item in predictions] == [
        (row["phrase"], row["euphemistic"], pytest.approx(row["score"], abs=SCORE_TOLERANCE))
        for row in rows
    ]


def test_stored_verdicts_keep_metrics(invoke_cli, fixture_directory):
    verdicts = fixture_directory / "stored-data" / "verdicts.jsonl"
    model = fixture_directory / "model-without-gate"
    report = json.loads(invoke_cli("eval", verdicts, "--model", model, "--device=cpu"))
    # The last verdict overrules the first.
    assert report["labels"] == len(verdicts.read_text().splitlines()) - 1
    baseline = report["keyword_list"]
    assert (baseline["precision"], baseline["recall"]) == (0.6667, 0.9412)


def test_stored_lexicon_keeps_hash_and_format(
    invoke_cli, fixture_directory, write_file, assert_snapshot
):
    lexicon = fixture_directory / "stored-data" / "lexicon.csv"
    assert_snapshot("stored lexicon", json.loads(invoke_cli("lexicon", "check", lexicon)))

    words = write_file("words.txt", "snow\nChina White\n@zorb\n")
    output = invoke_cli("lexicon", "import", words, "--category=drug", "--meaning=cocaine")
    assert output == lexicon.read_text()
