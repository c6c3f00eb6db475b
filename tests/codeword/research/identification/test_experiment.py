import json
from dataclasses import replace
from xml.etree import ElementTree

import msgspec
import pytest

from codeword import Device, InputError, ignore_progress
from codeword.research.identification import BUDGET, PAPER, ExperimentInputs, run_experiment
from codeword.research.identification.systems import SYSTEMS
from tests.support.research_fixtures import TINY_HYPERPARAMETERS, InterruptError


@pytest.fixture(scope="module")
def inputs(paths):
    return ExperimentInputs(
        corpora={category: [paths[category]] for category in ("drug", "weapon")},
        background=[paths["background"]],
        **{name: paths[name] for name in ("meanings", "slang", "labels", "vectors")},
    )


@pytest.fixture(scope="module")
def drug_inputs(inputs):
    return replace(inputs, labels=None, corpora={"drug": inputs.corpora["drug"]})


@pytest.fixture(scope="module")
def run_tiny_experiment(paths):
    def run_tiny_experiment(
        inputs, output_directory, preset=BUDGET, progress=ignore_progress, **overrides
    ):
        encoders = dict.fromkeys(["encoder", "word_encoder"], paths["encoder"])
        config = msgspec.structs.replace(preset, **encoders, **TINY_HYPERPARAMETERS | overrides)
        return run_experiment(inputs, config, output_directory, Device.CPU, progress)

    return run_tiny_experiment


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture(scope="module")
def report(run_tiny_experiment, inputs, output_directory):
    return run_tiny_experiment(inputs, output_directory)


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_system_identifies_meaning_of_every_slang_term(report, system):
    metrics = report.experiments[0].mean_metrics

    assert metrics[system].by_term.accuracy[0].value == 1
    assert metrics["majority"].by_term.accuracy[0].value == pytest.approx(1 / 3, abs=1e-3)


@pytest.mark.slow
def test_default_experiment_covers_categories_mixtures_and_three_seeds(report):
    seed_counts = {
        experiment.title: {
            system: len(results) for system, results in experiment.results_by_system.items()
        }
        for experiment in report.experiments
    }

    single_seed = dict.fromkeys(SYSTEMS, 1)
    assert seed_counts == {
        "drug, the paper's protocol": single_seed | {"bert_ft": 3, "ffi": 3},
        "drug, coded uses": single_seed,
        "weapon, coded uses": single_seed,
        "drug + weapon, coded uses": {"ffi": 1, "pooled": 1},
    }


@pytest.mark.slow
def test_experiment_writes_tables_and_plots(report, output_directory):
    assert json.loads((output_directory / "results.json").read_text())["acc@1"] == 1
    assert "| ffi | 1.000 (1.00 to 1.00) |" in (output_directory / "tables.md").read_text()
    for filename, word in (("tsne.svg", "heroin"), ("accuracy.svg", "selfedi")):
        assert word in "".join(ElementTree.parse(output_directory / filename).getroot().itertext())


@pytest.mark.slow
def test_results_json_has_public_keys(report, output_directory):
    results = json.loads((output_directory / "results.json").read_text())
    slang, labeled, *_ = results["experiments"]

    assert list(results) == [
        "system",
        "terms",
        "acc@1",
        "acc@2",
        "acc@3",
        "experiments",
        "settings",
    ]
    assert list(slang) == ["basis", "categories", "systems", "ffi"]
    assert (slang["basis"], labeled["basis"]) == ("slang", "uses")
    assert list(slang["systems"]["ffi"]) == ["by_use", "by_term"]
    assert list(slang["systems"]["ffi"]["by_use"]) == ["count", "accuracy"]
    assert list(slang["ffi"]) == ["on_plain_names", "on_trial", "mean_cosine"]
    assert list(slang["ffi"]["on_trial"]) == [
        "accuracy",
        "with_other_context",
        "with_other_word",
        "unmoved_by_context",
    ]


@pytest.mark.slow
def test_individualization_separates_meaning_embeddings(report):
    snapshot = report.experiments[0].probes.before

    assert snapshot.name_cosine > 0.9
    assert snapshot.meaning_cosine < 0.4


@pytest.mark.slow
def test_input_ablation_reduces_accuracy(report):
    ablation = report.experiments[0].probes.validation_ablation

    assert ablation.accuracy == 1
    assert min(ablation.permuted_word_accuracy, ablation.permuted_context_accuracy) < 0.9


@pytest.mark.slow
def test_interrupted_experiment_resumes_at_same_epoch(run_tiny_experiment, drug_inputs, tmp_path):
    inputs = replace(drug_inputs, systems=["selfedi", "ffi"])
    stages = []

    def interrupt_epoch(stage, completed_count, total):
        if "Fitting, epoch 3" in stage:
            raise InterruptError

    with pytest.raises(InterruptError):
        run_tiny_experiment(inputs, tmp_path / "resumed", progress=interrupt_epoch)
    resumed = run_tiny_experiment(
        inputs, tmp_path / "resumed", progress=lambda stage, *_: stages.append(stage)
    )

    training_stages = [stage for stage in stages if "seed0" in stage or "Pretraining" in stage]
    assert training_stages[0] == "ffi-seed0-slang: Fitting, epoch 3 of 10"
    expected = run_tiny_experiment(inputs, tmp_path / "uninterrupted")
    assert resumed.experiments == expected.experiments


def test_changed_config_or_file_invalidates_cached_results(
    run_tiny_experiment, inputs, write_file, tmp_path
):
    inputs = replace(inputs, labels=None, systems=["word2vec"])
    mislabeled = replace(inputs, slang=write_file("wrong.csv", "term,meanings\nboy,cocaine\n"))

    assert run_tiny_experiment(inputs, tmp_path).build_summary()["acc@1"] == 1
    assert run_tiny_experiment(mislabeled, tmp_path).build_summary()["acc@1"] == 0
    report = run_tiny_experiment(inputs, tmp_path, max_sentences_per_term=2)
    assert report.experiments[0].mean_metrics["word2vec"].by_occurrence.count == 6


def test_paper_preset_trains_ffi(run_tiny_experiment, drug_inputs, tmp_path):
    inputs = replace(drug_inputs, systems=["ffi"])

    report = run_tiny_experiment(inputs, tmp_path, PAPER, warmup_steps=5, epoch_count=20)

    assert report.build_summary()["acc@1"] == 1


@pytest.mark.parametrize(
    ("field", "content", "message"),
    [
        ("slang", "term,meanings\nboy,heroine\n", "line 2: unknown meaning 'heroine'; did you"),
        ("slang", "term,meanings\nabsent,heroin\n", "no `slang` term occurs in the corpus"),
        ("corpora", "the boy and his heroin\n", "at least 10 occurrences of plain names"),
        ("vectors", "tree 0.5 0.5\n", "must contain at least 1 plain name, got 0 of 3"),
    ],
)
def test_experiment_reports_invalid_input(
    run_tiny_experiment, inputs, write_file, tmp_path, field, content, message
):
    path = write_file("invalid.txt", content)
    overrides = {field: {"drug": [path]} if field == "corpora" else path}

    with pytest.raises(InputError, match=message):
        run_tiny_experiment(replace(inputs, labels=None, systems=["ffi"], **overrides), tmp_path)


@pytest.mark.parametrize("system", ["selfedi", "pooled"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("heroin\ncocaine\ngarden\n" * 10, "no context word occurs in at least"),
        ("heroin cocaine\n" * 10, "to sample negative examples from"),
    ],
    ids=["no_context_words", "no_negative_examples"],
)
def test_linear_system_rejects_corpus_of_only_plain_names(
    run_tiny_experiment, inputs, write_file, tmp_path, system, content, message
):
    corpora = {"drug": [write_file("names.txt", content)]}
    inputs = replace(inputs, corpora=corpora, background=[], slang=None, systems=[system])

    with pytest.raises(InputError, match=f"names.txt.* words other than plain names.*{message}"):
        run_tiny_experiment(inputs, tmp_path)
