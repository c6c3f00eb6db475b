from dataclasses import replace

import pytest

from codeword import Detector, Device, InputError
from codeword.io import post_reader
from codeword.models.config import MODEL_FORMAT_VERSION, ModelConfig
from codeword.training import adapt, distill_model, train_model
from tests.support.cli import format_jsonl
from tests.support.training_fixtures import (
    OPENINGS,
    SENSES_BY_TEMPLATE,
    TERMS,
    TINY_MODEL_DIRECTORY,
    create_tiny_config,
    generate_gate_posts,
    generate_labels,
)

DRUG_TEMPLATE, WEAPON_TEMPLATE, PARK_TEMPLATE, MORNING_TEMPLATE = SENSES_BY_TEMPLATE
LITERAL = (None, None)


@pytest.fixture(scope="module")
def training_config(tmp_path_factory):
    return create_tiny_config(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module")
def model_directory(training_config, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("trained") / "model"
    train_model(training_config, output_directory, Device.CPU)
    return output_directory


def predict_senses(directory, templates=SENSES_BY_TEMPLATE):
    texts = [f"so {template.format('ice')}" for template in templates]
    return {
        template: (flags[0].category, flags[0].meaning) if flags else LITERAL
        for template, flags in zip(
            templates, Detector.load(directory, device="cpu").scan(texts), strict=True
        )
    }


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def assert_senses_survive_adapt_and_distill(directory, expected_senses, write_file):
    assert predict_senses(directory, expected_senses) == expected_senses
    distilled, adapted = directory.with_name("distilled"), directory.with_name("adapted")
    posts_path = write_file("posts.txt", "\n".join(generate_gate_posts()))
    distill_model([posts_path], distilled, directory, device=Device.CPU)
    assert predict_senses(distilled, expected_senses) == expected_senses
    verdicts = generate_labels(expected_senses)[::15]
    verdicts_path = write_file("verdicts.jsonl", format_jsonl(*verdicts))
    adapt([verdicts_path], adapted, distilled, force=True, device=Device.CPU)
    assert predict_senses(adapted, expected_senses) == expected_senses


@pytest.mark.slow
def test_train_model_learns_senses_from_context(model_directory):
    assert predict_senses(model_directory) == SENSES_BY_TEMPLATE


@pytest.mark.slow
def test_train_model_writes_current_format_with_weights_once_and_no_local_path(model_directory):
    files = read_files(model_directory)
    names = "config.json lexicon.csv model.onnx plain-names.csv tokenizer.json weights.safetensors"
    assert sorted(files) == names.split()
    assert ModelConfig.load(model_directory).format == MODEL_FORMAT_VERSION
    assert b"weights.safetensors" in files["model.onnx"]
    for content in files.values():
        assert b"site-packages" not in content
        assert bytes(model_directory.parent.parent) not in content


@pytest.mark.slow
def test_train_model_resumes_to_identical_files(training_config, write_file, tmp_path):
    corpus_path = write_file("corpus.txt", "\n".join(generate_gate_posts()))
    training_config = replace(
        training_config, corpora=(*training_config.corpora, corpus_path), epochs=4
    )
    train_model(training_config, tmp_path / "unbroken", Device.CPU)

    def train_until(interruption):
        """Return the first epoch that the run trains."""
        epochs = []

        def report_progress(description, completed_count, total_count):
            if ", epoch " in description:
                epochs.append(description)
            if (description, completed_count) == interruption:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            train_model(training_config, tmp_path / "resumed", Device.CPU, report_progress)
        assert not (tmp_path / "resumed").exists()
        return epochs[0]

    held_out_epoch = "Fitting held-out examples, epoch 1 of 1"
    assert train_until(("Fitting, epoch 3 of 4", 0)) == "Fitting, epoch 1 of 4"
    assert train_until((held_out_epoch, 2)) == "Fitting, epoch 3 of 4"
    assert train_until(("Distilling, epoch 2 of 6", 2)) == held_out_epoch
    assert train_until(("Distilling, epoch 3 of 6", 0)) == "Distilling, epoch 2 of 6"
    train_model(training_config, tmp_path / "resumed", Device.CPU)

    expected, actual = read_files(tmp_path / "unbroken"), read_files(tmp_path / "resumed")
    assert {"weights.safetensors", "gate.safetensors"} < expected.keys() == actual.keys()
    assert [name for name in expected if actual[name] != expected[name]] == []


def test_train_model_rejects_nonempty_output_directory(training_config):
    with pytest.raises(InputError, match="already exists"):
        train_model(training_config, training_config.labels.parent)


def test_train_model_rejects_unknown_meaning(training_config, write_file, tmp_path):
    labels = training_config.labels.read_text().replace('"meth"', '"math"')
    training_config = replace(training_config, labels=write_file("labels.jsonl", labels))
    with pytest.raises(InputError, match="unknown meaning 'math'"):
        train_model(training_config, tmp_path / "model")


@pytest.mark.parametrize("content", ["", "term,category\n"])
def test_train_model_rejects_labels_with_empty_lexicon(
    training_config, write_file, tmp_path, content
):
    lexicon_path = write_file("empty.csv", content)
    with pytest.raises(InputError, match=r"empty\.csv has no terms"):
        train_model(replace(training_config, lexicon=lexicon_path), tmp_path / "model")
    assert list(tmp_path.iterdir()) == [lexicon_path]


def test_train_model_rejects_category_of_base_model(training_config, tmp_path):
    with pytest.raises(InputError, match="already has the category 'drug'"):
        train_model(replace(training_config, base_model=TINY_MODEL_DIRECTORY), tmp_path / "model")


@pytest.mark.slow
def test_train_model_needs_only_plain_names_and_corpus(training_config, write_file, tmp_path):
    posts = [
        f"{opening} {text}\n"
        for opening in OPENINGS
        for text in ["smoked the meth and got high", "the rock in the park"]
    ]
    unlabeled_config = replace(
        training_config,
        labels=None,
        lexicon=None,
        meanings=write_file("names.txt", "Meth\n"),
        category="Stimulant",
        corpora=(write_file("corpus.txt", "".join(2 * posts)),),
        distant_example_count=400,
    )
    with pytest.raises(InputError, match=r"at least 50 occurrences of the plain names, got 1$"):
        train_model(replace(unlabeled_config, corpora=training_config.corpora), tmp_path / "model")

    train_model(unlabeled_config, tmp_path / "model", Device.CPU)

    lexicon_path = write_file("custom.csv", "term,category\nice,stimulant\n")
    detector = Detector.load(tmp_path / "model", lexicon=lexicon_path)
    coded, literal = detector.scan(["so smoked the ice and got high", "so the ice in the park"])
    assert ([flag.meaning for flag in coded], literal) == (["meth"], [])


@pytest.mark.slow
@pytest.mark.parametrize("weapon_meaning", ["pistol", None])
def test_train_model_flags_category_without_meanings(
    training_config, write_file, tmp_path, weapon_meaning
):
    senses = SENSES_BY_TEMPLATE | {
        DRUG_TEMPLATE: ("drug", None),
        WEAPON_TEMPLATE: ("weapon", weapon_meaning),
    }
    labels_path = write_file("labels.jsonl", format_jsonl(*generate_labels(senses)))

    train_model(replace(training_config, labels=labels_path), tmp_path / "model", Device.CPU)

    assert ModelConfig.load(tmp_path / "model").categories["drug"] == []
    assert_senses_survive_adapt_and_distill(tmp_path / "model", senses, write_file)


@pytest.mark.slow
def test_train_model_adds_category_without_meanings_and_reads_corpora_once(
    training_config, write_file, tmp_path, monkeypatch
):
    new_senses = {MORNING_TEMPLATE: ("flower", None), PARK_TEMPLATE: LITERAL}
    labels = generate_labels(dict.fromkeys(SENSES_BY_TEMPLATE, LITERAL) | new_senses)
    lexicon = "term,category\n" + "".join(f"{term},flower\n" for term in TERMS)
    training_config = replace(
        training_config,
        base_model=TINY_MODEL_DIRECTORY,
        labels=write_file("labels.jsonl", format_jsonl(*labels)),
        meanings=write_file("meanings.csv", "category,meaning\nflower,rose\n"),
        lexicon=write_file("lexicon.csv", lexicon),
        corpora=(write_file("corpus.txt", "\n".join(generate_gate_posts())),),
        distant_example_count=400,
        epochs=8,
    )
    read_paths, read_posts = [], post_reader.read_posts
    monkeypatch.setattr(
        post_reader, "read_posts", lambda path: read_paths.append(path) or read_posts(path)
    )

    train_model(training_config, tmp_path / "model", Device.CPU)

    assert read_paths == [*training_config.corpora, *training_config.background]
    expected_categories = {"drug": ["meth"], "weapon": ["pistol"], "flower": []}
    assert ModelConfig.load(tmp_path / "model").categories == expected_categories
    expected_senses = SENSES_BY_TEMPLATE | new_senses
    assert_senses_survive_adapt_and_distill(tmp_path / "model", expected_senses, write_file)


@pytest.mark.slow
def test_train_model_learns_meaning_from_span_annotations(training_config, write_file, tmp_path):
    labels = generate_labels({MORNING_TEMPLATE: ("drug", "heroin")})
    posts = [
        {"id": index, "source": "a", "text": label["text"]} for index, label in enumerate(labels)
    ]
    spans = "source,post,start,end,category,meaning\n" + "".join(
        f"a,{index},{label['start']},{label['end']},drug,heroin\n"
        for index, label in enumerate(labels)
    )
    senses = {template: SENSES_BY_TEMPLATE[template] for template in list(SENSES_BY_TEMPLATE)[:3]}
    meanings = training_config.meanings.read_text() + "drug,heroin,heroin\n"
    training_config = replace(
        training_config,
        labels=write_file("labels.jsonl", format_jsonl(*generate_labels(senses))),
        meanings=write_file("meanings.csv", meanings),
        corpora=(write_file("corpus.jsonl", format_jsonl(*posts)),),
        span_annotations=(write_file("spans.csv", spans),),
    )

    train_model(training_config, tmp_path / "model", Device.CPU)

    assert predict_senses(tmp_path / "model") == senses | {MORNING_TEMPLATE: ("drug", "heroin")}
