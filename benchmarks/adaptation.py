"""Measure how `adapt` changes a model's errors. Each run prints one line of JSON.

python -m benchmarks.adaptation forum MODEL SOURCE LABELS TEST_LABELS TEST_LEXICON
python -m benchmarks.adaptation term DRUG_POSTS BACKGROUND_POSTS
"""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec
import typer

from benchmarks.harness.term_substitution import (
    BENIGN_WORDS,
    DRUG_TERMS,
    compile_word_pattern,
    load_texts,
    substitute_terms,
)
from codeword import Detector, Entry, Post, format_lexicon_csv
from codeword.evaluation import Label, read_labels
from codeword.training import adapt
from codeword.training.adaptation.comparison import ErrorSummary
from codeword_streams.review.queue import select_most_uncertain

SeedCount = Annotated[int, typer.Option("--seeds", help="Number of runs, one per seed.")]

app = typer.Typer()
_FORUM_VERDICT_COUNT = 200
_VERDICTS_PER_CLASS = 10
_MAX_LABELS_PER_CLASS = 110


def _adapt_and_print_report(
    verdicts: Sequence[Label],
    base_model: Path | None,
    lexicon_csv: str,
    test_sets: Mapping[str, Sequence[Label]],
    **metadata: object,
) -> None:
    """Adapt `base_model` on `verdicts`, and print its errors on `test_sets` before and after."""
    with TemporaryDirectory() as directory:
        verdicts_path = Path(directory, "verdicts.jsonl")
        verdicts_path.write_bytes(msgspec.json.Encoder().encode_lines(verdicts))
        lexicon_path = Path(directory, "terms.csv")
        lexicon_path.write_text(lexicon_csv, "utf-8")
        adapted_model = Path(directory, "model")

        start_time = time.monotonic()
        result = adapt([verdicts_path], adapted_model, base_model, force=True)
        report = metadata | {"seconds": round(time.monotonic() - start_time), "result": result}
        detectors = [
            Detector.load(model, lexicon=lexicon_path) for model in (base_model, adapted_model)
        ]
        for name, labels in test_sets.items():
            summaries = [ErrorSummary.from_detector(detector, labels) for detector in detectors]
            report[name] = [len(labels), *summaries]
    print(json.dumps(msgspec.to_builtins(report)), flush=True)


@app.command("forum")
def run_forum_benchmark(
    model: Path,
    source: str,
    labels: Path,
    test_labels: Path,
    test_lexicon: Path,
    seed_count: SeedCount = 2,
) -> None:
    """Adapt MODEL on 200 verdicts from half of the posts of SOURCE.

    The verdicts come from LABELS, in the order of the review queue.
    """
    test_set, detector = read_labels(test_labels), Detector.load(model, lexicon=test_lexicon)
    forum_labels = [
        label
        for label in read_labels(labels)
        if label.source == source and detector.lexicon.has_term(label.text[label.start : label.end])
    ]
    post_groups = sorted({label.post_group for label in forum_labels})
    for seed in range(seed_count):
        train_groups = set(Random(seed).sample(post_groups, len(post_groups) // 2))
        train_labels = [label for label in forum_labels if label.post_group in train_groups]
        held_out_labels = [label for label in forum_labels if label.post_group not in train_groups]
        test_sets = {
            "forum_held_out": held_out_labels,
            "forum_test": [label for label in test_set if label.source == source],
            "test": test_set,
        }
        verdicts = _simulate_review(detector, train_labels)[:_FORUM_VERDICT_COUNT]
        lexicon_csv = test_lexicon.read_text("utf-8")
        _adapt_and_print_report(verdicts, model, lexicon_csv, test_sets, seed=seed)


def _simulate_review(detector: Detector, labels: Sequence[Label]) -> list[Label]:
    """Return `labels` in the review queue's order, truncated to the context that it displays."""
    flag_lists = detector.scan([label.text for label in labels], include_literal=True)
    results = [
        detector.build_result(
            Post(str(index), ""), [flag for flag in flags if flag.start == label.start]
        )
        for index, (label, flags) in enumerate(zip(labels, flag_lists, strict=True))
    ]
    verdicts = []
    for item in select_most_uncertain(results, detector.thresholds, (), len(labels)):
        true_label = labels[int(item.label.post_group)]
        text, start, end = item.label.occurrence_key
        verdicts.append(msgspec.structs.replace(true_label, text=text, start=start, end=end))
    return verdicts


@app.command("term")
def run_term_benchmark(
    drug_posts: Path, background_posts: Path, seed_count: SeedCount = 5, first_seed: int = 0
) -> None:
    """Adapt the bundled model on 10 coded and 10 literal verdicts for a new code word.

    The word replaces a drug term in DRUG_POSTS. Its remaining occurrences are the test set.
    """
    drug_texts, background_texts = load_texts(drug_posts), load_texts(background_posts)
    detector = Detector.load(plain_names=True)
    for seed in range(first_seed, first_seed + seed_count):
        rng = Random(seed)
        term = rng.choice(DRUG_TERMS)
        word = rng.choice([word for word in BENIGN_WORDS if " " not in word])
        category, meaning = min(detector.lexicon.entries[term].senses, key=str)
        term_pattern, word_pattern = compile_word_pattern(term), compile_word_pattern(word)
        coded_texts = [
            substitute_terms(text, {term: word})
            for text in drug_texts
            if term_pattern.search(text) and not word_pattern.search(text)
        ]
        coded_labels = _sample_labels(coded_texts, word, rng, category, meaning)
        # Half of the literal labels come from drug forums, where the topic does not leak the class.
        in_domain_labels, background_labels = (
            _sample_labels(texts, word, rng, None, None)[: _MAX_LABELS_PER_CLASS // 2]
            for texts in (drug_texts, background_texts)
        )
        literal_labels = in_domain_labels + background_labels
        rng.shuffle(literal_labels)

        verdicts = coded_labels[:_VERDICTS_PER_CLASS] + literal_labels[:_VERDICTS_PER_CLASS]
        coded_test = coded_labels[_VERDICTS_PER_CLASS:]
        literal_test = literal_labels[_VERDICTS_PER_CLASS:]
        background_test = [label for label in literal_test if label in background_labels]
        test_sets = {
            "held_out": coded_test + literal_test,
            "held_out_background_literals_only": coded_test + background_test,
        }
        entry = Entry.from_row(word, category, meaning or "", detector.categories)
        lexicon_csv = format_lexicon_csv([entry])
        _adapt_and_print_report(verdicts, None, lexicon_csv, test_sets, term=term, word=word)


def _sample_labels(
    texts: Sequence[str], word: str, rng: Random, category: str | None, meaning: str | None
) -> list[Label]:
    """Label a sample of the occurrences of `word` in `texts`: literal if `category` is None."""
    matches = list(filter(None, map(compile_word_pattern(word).search, texts)))
    return [
        Label(match.string, *match.span(), bool(category), category, meaning)
        for match in rng.sample(matches, min(len(matches), _MAX_LABELS_PER_CLASS))
    ]


if __name__ == "__main__":
    app()
