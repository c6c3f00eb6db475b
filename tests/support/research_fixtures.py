"""Synthetic data for the paper reproductions, which a tiny encoder learns in seconds."""

from itertools import product

import numpy as np
import pytest

from codeword import Device, ignore_progress
from codeword.training.trainer import RunContext
from tests.support.cli import format_jsonl
from tests.support.training_fixtures import OPENINGS, save_tiny_encoder

# The category, slang term and sentence template of each meaning.
MEANINGS = {
    "heroin": ("drug", "boy", "i injected {} with a needle"),
    "cocaine": ("drug", "snow", "we snorted {} off the mirror"),
    "marijuana": ("drug", "grass", "they rolled {} into a joint"),
    "pistol": ("weapon", "nine", "he holstered the {} on his hip"),
    "rifle": ("weapon", "stick", "she shouldered the {} and aimed"),
}
BACKGROUND_TEXT = "our neighbours painted their garden fence yesterday"
LABELS_BY_UTTERANCE = {
    "my uncle <passed away> in hospital": 1,
    "the storm <passed away> over the sea": 0,
    "the boss <let go> three workers": 1,
    "the child <let go> of the balloon": 0,
}
CORPUS_TEXTS = ["my uncle died in hospital", "the storm vanished over the sea"]
CORPUS_TEXTS += [utterance.replace("<", "").replace(">", "") for utterance in LABELS_BY_UTTERANCE]
TINY_HYPERPARAMETERS = {
    "epoch_count": 10,
    "batch_size": 16,
    "learning_rate": 3e-3,
    "frozen_fraction": 0,
}


def write_identification_files(directory):
    """Write the identification inputs to `directory`. Return their paths by option or category."""
    contents = {
        "meanings": "category,meaning,names\n",
        "slang": "term,meanings\n",
        "labels": "",
        "vectors": "",
        "drug": "",
        "weapon": "",
        "background": "".join(f"{opening} {BACKGROUND_TEXT}\n" for opening in OPENINGS),
    }
    for vector, (name, (category, term, template)) in zip(np.eye(5), MEANINGS.items(), strict=True):
        contents["meanings"] += f"{category},{name},{name}\n"
        contents["slang"] += f"{term},{name}\n" if category == "drug" else ""
        label = {"term": term, "coded": True, "category": category, "meaning": name}
        contents["labels"] += format_jsonl({"text": f"so {template.format(term)}", **label})
        for word in (name, term):
            contents["vectors"] += f"{word} {' '.join(map(str, vector))}\n"
            sentence = template.format(word)
            contents[category] += "".join(f"{opening} {sentence}\n" for opening in OPENINGS)
    suffixes = {"meanings": "csv", "slang": "csv", "labels": "jsonl"}
    paths = {name: directory / f"{name}.{suffixes.get(name, 'txt')}" for name in contents}
    for name, content in contents.items():
        paths[name].write_text(content)
    encoder_name = save_tiny_encoder(directory / "encoder", " ".join(contents.values()))
    return paths | {"encoder": encoder_name}


def format_passage_csv(rows, label_column="label"):
    return f"utterance,{label_column}\n" + "".join(f"{text},{label}\n" for text, label in rows)


def write_detection_files(directory):
    """Write a dataset with EUREKA's layout to `directory`, and return a tiny encoder's path."""
    splits = {"train": OPENINGS[4:], "dev": OPENINGS[:2], "test": OPENINGS[2:4]}
    for split, openings in splits.items():
        rows = [
            (f"{opening} {utterance}", label)
            for opening, (utterance, label) in product(openings, LABELS_BY_UTTERANCE.items())
        ]
        (directory / f"{split}_split.csv").write_text(format_passage_csv(rows))
    (directory / "corpus.txt").write_text("".join(f"so then {text}\n" for text in CORPUS_TEXTS))
    return save_tiny_encoder(directory / "encoder", " ".join([*OPENINGS, *CORPUS_TEXTS, "then"]))


class InterruptError(Exception):
    """Simulates a process that is killed during training."""


def create_run_context(checkpoint_directory, progress=ignore_progress):
    checkpoint_directory.mkdir(exist_ok=True)
    return RunContext(Device.CPU, progress, checkpoint_directory)


def interrupt_and_resume(train, checkpoint_directory, epoch_number):
    """Interrupt `train(context)` during `epoch_number`, and return the result of a second call."""
    epoch_description = f"epoch {epoch_number} of"
    stages = []

    def interrupt_epoch(stage, completed_count, total):
        if epoch_description in stage and completed_count:
            raise InterruptError

    with pytest.raises(InterruptError):
        train(create_run_context(checkpoint_directory, interrupt_epoch))
    result = train(create_run_context(checkpoint_directory, lambda stage, *_: stages.append(stage)))
    assert epoch_description in stages[0]
    return result
