from dataclasses import replace
from random import Random

import pytest

from codeword import InputError, ignore_progress
from codeword.lexicon import Sense
from codeword.training.data.dataset import load_dataset
from codeword.training.trained_model import TrainedModel
from tests.support.cli import format_jsonl
from tests.support.training_fixtures import (
    OPENINGS,
    TINY_MODEL_DIRECTORY,
    create_tiny_config,
    generate_labels,
)

SPAN_HEADER = "source,post,start,end,category,meaning\n"
SPANS = f"{SPAN_HEADER}a,1,7,10,drug,meth\nb,1,0,4,,\na,missing,0,1,,\n"
TINY_CATEGORIES = {"drug": ["meth"], "weapon": ["pistol"]}


@pytest.fixture
def training_config(tmp_path, write_file):
    posts = [
        {"id": 1, "source": "a", "text": "Bought 1CE today"},
        {"id": 1, "source": "b", "text": "Snow today"},
        {"id": 1, "source": "c", "text": "a rose, a tulip and some meth"},
    ]
    training_config = create_tiny_config(tmp_path)
    with training_config.meanings.open("a") as file:
        file.write("flower,rose,rose\nflower,tulip,tulip\n")
    return replace(
        training_config,
        corpora=(write_file("posts.jsonl", format_jsonl(*posts)),),
        span_annotations=(write_file("spans.csv", SPANS),),
    )


def load_examples(training_config):
    splits = load_dataset(training_config, None, ignore_progress).splits
    return [example for split in splits for example in split]


def sample_distant_senses(dataset):
    examples = dataset.distant_sampler.sample_plain_name_examples(100, Random(0))
    return {example.sense for example in examples}


def test_load_dataset_resolves_span_annotations_in_corpus(training_config, caplog):
    examples = [example for example in load_examples(training_config) if example.source]
    assert [(example.window, example.sense) for example in examples] == [
        (("bought ", "ice", " today"), Sense("drug", "meth")),
        (("", "snow", " today"), None),
    ]
    assert "span annotations match no post: count=1" in caplog.text


def test_load_dataset_omits_excluded_terms_and_sources(training_config, write_file):
    terms_path = write_file("terms.txt", "ICE\n")
    examples = load_examples(
        replace(training_config, excluded_term_files=(terms_path,), excluded_sources=("b",))
    )
    assert {example.term for example in examples} == {"snow", "rock", "glass"}
    assert {example.source for example in examples} == {None}


@pytest.mark.parametrize("meaning", ["Rose", ""])
@pytest.mark.parametrize("field", ["labels", "extra_labels", "span_annotations", "lexicon"])
def test_load_dataset_keeps_sense_that_only_one_input_uses(
    training_config, write_file, field, meaning
):
    label = format_jsonl(
        {"text": "an ice", "term": "ice", "coded": True, "category": "Flower", "meaning": meaning}
    )
    contents = {
        "labels": training_config.labels.read_text() + label,
        "extra_labels": label,
        "span_annotations": f"{SPAN_HEADER}a,1,7,10,Flower,{meaning}\n",
        "lexicon": f"term,category,meanings\nice,Flower,{meaning}\n",
    }
    path = write_file("input.jsonl" if "labels" in field else "input.csv", contents[field])
    value = path if field in ("labels", "lexicon") else (path,)

    dataset = load_dataset(replace(training_config, **{field: value}), None, ignore_progress)

    meanings = ["rose"] if meaning else []
    assert dataset.taxonomy.categories == TINY_CATEGORIES | {"flower": meanings}
    expected_senses = {Sense("drug", "meth"), *(Sense("flower", name) for name in meanings)}
    assert sample_distant_senses(dataset) == expected_senses


@pytest.mark.parametrize("post", ["a,missing", "b,1"], ids=["unmatched", "excluded"])
def test_load_dataset_drops_sense_of_unused_span_annotation(training_config, write_file, post):
    spans_path = write_file("spans.csv", f"{SPAN_HEADER}{post},0,4,flower,rose\n")
    training_config = replace(
        training_config, span_annotations=(spans_path,), excluded_sources=("b",)
    )

    dataset = load_dataset(training_config, None, ignore_progress)

    assert dataset.taxonomy.categories == TINY_CATEGORIES
    assert sample_distant_senses(dataset) == {Sense("drug", "meth")}


def test_load_dataset_rejects_unknown_meaning_in_span_annotation(training_config, write_file):
    write_file("spans.csv", f"{SPAN_HEADER}a,1,7,10,flower,roes\n")
    with pytest.raises(InputError, match="span annotations: unknown meaning 'roes'"):
        load_dataset(training_config, None, ignore_progress)


def test_load_dataset_rejects_labels_of_one_class(training_config, write_file):
    write_file("labels.jsonl", format_jsonl(*generate_labels({"a {}": ("drug", "meth")})))
    with pytest.raises(InputError, match=r"both coded and literal ones, got \d+ coded and 0"):
        load_dataset(training_config, None, ignore_progress)


def test_load_dataset_accepts_empty_lexicon_without_labels(training_config, write_file):
    posts = "".join(f"{opening} picked the rose by the ice\n" for opening in 2 * OPENINGS)
    training_config = replace(
        training_config,
        labels=None,
        meanings=write_file("names.txt", "rose\ntulip\n"),
        category="flower",
        lexicon=write_file("empty.csv", ""),
        corpora=(write_file("corpus.txt", posts),),
        distant_example_count=400,
    )
    base_model = TrainedModel.from_directory(TINY_MODEL_DIRECTORY)

    dataset = load_dataset(training_config, base_model, ignore_progress)

    assert dataset.taxonomy.categories == {"flower": ["rose", "tulip"]}
    assert not dataset.lexicon.entries
    assert any(window.left.endswith("rose by the ") for window in dataset.replay_windows)
