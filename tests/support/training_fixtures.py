"""A tiny task and encoder, so that a whole training run takes seconds and needs no download."""

import re
from itertools import product

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from codeword.training import TrainingConfig
from scripts import ROOT
from tests.support.cli import format_jsonl

TINY_MODEL_DIRECTORY = ROOT / "tests" / "fixtures" / "model-without-gate"
TERMS = ["ice", "snow", "rock", "glass"]
SENSES_BY_TEMPLATE = {
    "smoked the {} and got high": ("drug", "meth"),
    "loaded the {} and fired it": ("weapon", "pistol"),
    "walked past the {} in the park": (None, None),
    "the {} looked lovely this morning": (None, None),
}
# The lengths vary, or the tiny model would learn positions instead of words.
OPENINGS = [
    " ".join(words) for length in range(1, 5) for words in product(["so", "well"], repeat=length)
]
TINY_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def save_tiny_encoder(directory, text):
    """Write a random BERT whose vocabulary is the words of `text`, and return its name."""
    words = sorted(set(re.findall("[a-z]+", text)))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(vocabulary), **TINY_SHAPE)).save_pretrained(directory)
    BertTokenizer({word: index for index, word in enumerate(vocabulary)}).save_pretrained(directory)
    return str(directory)


def generate_labels(senses_by_template=SENSES_BY_TEMPLATE):
    """Return a label for each combination of an opening, a template and a term."""
    labels = []
    for opening, template, term in product(OPENINGS, senses_by_template, TERMS):
        category, meaning = senses_by_template[template]
        text = f"{opening} {template.format(term)}"
        start = text.index(term)
        span = {"text": text, "start": start, "end": start + len(term)}
        labels.append(span | {"coded": bool(category), "category": category, "meaning": meaning})
    return labels


def generate_gate_posts():
    """Return 2,400 distinct posts with one term each, which is enough to distill a gate."""
    return [label["text"] + "." * count for label in generate_labels() for count in range(5)]


def create_tiny_config(directory, **overrides):
    """Write the inputs of the tiny task to `directory`, and return their `TrainingConfig`."""
    lexicon_rows = "".join(f"{term},drug\n{term},weapon\n" for term in TERMS)
    files = {
        "labels.jsonl": format_jsonl(*generate_labels()),
        "meanings.csv": "category,meaning,names\ndrug,meth,meth\nweapon,pistol,pistol\n",
        "lexicon.csv": f"term,category\n{lexicon_rows}",
        "corpus.txt": "smoked the meth and got high\nloaded the pistol and fired it\n",
        "background.txt": "".join(f"the {term} in the park\n" for term in TERMS),
    }
    for name, content in files.items():
        (directory / name).write_text(content)

    return TrainingConfig(
        labels=directory / "labels.jsonl",
        meanings=directory / "meanings.csv",
        lexicon=directory / "lexicon.csv",
        corpora=(directory / "corpus.txt",),
        background=(directory / "background.txt",),
        encoder=save_tiny_encoder(directory / "encoder", " ".join(files.values())),
        **{"epochs": 28, "batch_size": 16, "learning_rate": 2e-3} | overrides,
    )
