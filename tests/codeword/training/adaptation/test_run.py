import json
import shutil

import pytest

from codeword import Detector, Device, InputError
from codeword.models.config import ModelConfig
from codeword.training import adapt
from codeword.training.adaptation import fine_tuner
from codeword.training.adaptation.dataset import VerdictDataset
from codeword.training.trained_model import TrainedModel
from codeword_streams.cli.main import main
from tests.support.cli import format_jsonl
from tests.support.posts import CODED_TEXT, LITERAL_TEXT
from tests.support.synthetic_posts import BACKGROUND_TEMPLATES, DRUG_TEMPLATES, generate_posts
from tests.support.training_fixtures import OPENINGS, TINY_MODEL_DIRECTORY, generate_labels


def create_verdicts(term, texts, category=None, meaning=None):
    label = {"coded": bool(category), "category": category, "meaning": meaning}
    return [{"text": text, "term": term, **label} for text in texts]


@pytest.fixture
def tiny_verdicts_path(write_file):
    return write_file("v.jsonl", format_jsonl(*generate_labels()[:12]))


@pytest.mark.slow
def test_adapt_learns_new_term_and_corrects_gate_term(write_file, tmp_path, detector):
    false_positive = "need to buy more acid, ran out last night"
    assert detector.scan([false_positive]) != [[]]
    coded_texts = generate_posts(["table"], DRUG_TEMPLATES[:8], 10)
    verdicts = [
        *create_verdicts("table", coded_texts, "drug", "cocaine"),
        *create_verdicts("table", generate_posts(["table"], BACKGROUND_TEMPLATES[:4], 8)),
        *create_verdicts("acid", generate_posts(["acid"], [false_positive], 7)),
    ]
    verdicts_path = write_file("v.jsonl", format_jsonl(*verdicts))

    report = adapt([verdicts_path], tmp_path / "new", device=Device.CPU)

    assert (report.written, report.worse, report.new_terms) == (True, False, ["table"])
    assert report.held_back.after.errors < report.held_back.before.errors
    adapted = Detector.load(tmp_path / "new", device="cpu")
    unseen_texts = [DRUG_TEMPLATES[9].format("table"), BACKGROUND_TEMPLATES[5].format("table")]
    results = adapted.scan([*unseen_texts, false_positive, CODED_TEXT, LITERAL_TEXT])
    assert [[flag.term for flag in flags] for flags in results] == [["table"], [], [], ["ice"], []]
    assert results[0][0].meaning == "cocaine"
    assert adapted.model_version != detector.model_version
    assert {"acid", "ice"}.intersection(ModelConfig.load(tmp_path / "new").gate.terms) == {"ice"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new", "v.jsonl"]


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        (create_verdicts("ice", [CODED_TEXT] * 20, "drug"), "at least 8 distinct posts, got 1"),
        (create_verdicts("ice", [CODED_TEXT], "toys"), "v.jsonl: unknown category 'toys'"),
    ],
)
def test_adapt_rejects_invalid_verdicts(write_file, tmp_path, verdicts, message):
    with pytest.raises(InputError, match=message):
        adapt([write_file("v.jsonl", format_jsonl(*verdicts))], tmp_path / "new")


def test_adapt_rejects_corrupt_base_model(tiny_verdicts_path, tmp_path):
    model_directory = shutil.copytree(TINY_MODEL_DIRECTORY, tmp_path / "base")
    (model_directory / "model.onnx").write_text("corrupt")
    with pytest.raises(InputError, match="cannot load the model in"):
        adapt([tiny_verdicts_path], tmp_path / "new", model_directory, device=Device.CPU)


@pytest.mark.slow
def test_adapt_leaves_nothing_after_interruption(tiny_verdicts_path, tmp_path):
    def interrupt(description, *_):
        if description == "Final model, exporting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adapt([tiny_verdicts_path], tmp_path / "new", TINY_MODEL_DIRECTORY, progress=interrupt)
    assert list(tmp_path.iterdir()) == [tiny_verdicts_path]


@pytest.mark.slow
def test_adapt_reads_config_once(tiny_verdicts_path, tmp_path, monkeypatch):
    directories, load_config = [], ModelConfig.load
    monkeypatch.setattr(
        ModelConfig, "load", lambda path: directories.append(path) or load_config(path)
    )
    assert adapt([tiny_verdicts_path], tmp_path / "new", TINY_MODEL_DIRECTORY, force=True).written
    assert directories == [TINY_MODEL_DIRECTORY]


@pytest.mark.slow
def test_adapt_writes_worse_model_only_with_force(write_file, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(fine_tuner, "_LEARNING_RATE", 3e-3)  # the tiny network needs a high rate
    coded_texts = [f"{opening} smoked the ice and got high" for opening in OPENINGS]
    literal_texts = [f"{opening} walked past the ice in the park" for opening in OPENINGS]
    verdicts = create_verdicts("ice", coded_texts, "drug") + create_verdicts("ice", literal_texts)
    verdicts_path = write_file("v.jsonl", format_jsonl(*verdicts))
    # Invert the training verdicts. The base model is correct on the validation verdicts.
    dataset = VerdictDataset([verdicts_path], TrainedModel.from_directory(TINY_MODEL_DIRECTORY), [])
    _, validation_labels = dataset.split_train_validation()
    for verdict in verdicts:
        if verdict["text"] not in {label.text for label in validation_labels}:
            verdict |= {"coded": not verdict["coded"], "category": "drug"}
    verdicts_path.write_text(format_jsonl(*verdicts))
    output_directory = tmp_path / "new"

    def run_adapt(*extra_options):
        options = ["--model", TINY_MODEL_DIRECTORY, "--out", output_directory, *extra_options]
        monkeypatch.setattr("sys.argv", ["codeword", "adapt", *map(str, [verdicts_path, *options])])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capfd.readouterr()

    exit_code, stdout, stderr = run_adapt()

    assert exit_code == 2
    assert "worse, so it was not written" in stderr
    report = json.loads(stdout)
    assert list(report) == ["verdicts", "held_back", "general", "new_terms", "worse", "written"]
    assert list(report["held_back"]) == ["rows", "before", "after"]
    assert report["held_back"]["before"]["errors"] < report["held_back"]["after"]["errors"]
    assert list(tmp_path.iterdir()) == [verdicts_path]

    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    exit_code, stdout, _ = run_adapt("--force")

    assert not exit_code
    assert "Validation" in stdout
    adapted, base = Detector.load(output_directory), Detector.load(TINY_MODEL_DIRECTORY)
    assert adapted.model_version != base.model_version
