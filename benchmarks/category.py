"""Train the tutorial's alcohol category without labels, and evaluate it on held-out posts."""

import argparse
import time
import zlib
from pathlib import Path

import msgspec

from codeword import Detector, Post, get_lexicon_path, read_posts
from codeword.evaluation import evaluate_detector
from codeword.training import TrainingConfig, train_model
from codeword.training.data.span_annotations import SpanAnnotations
from scripts import ROOT

_ALCOHOL_SOURCES = {"r/wine", "r/Homebrewing", "r/firewater", "r/bourbon", "r/cocktails"}
_MAX_BACKGROUND_TEST_POSTS = 15_000


def run_benchmark(corpus_path: Path, output_directory: Path) -> dict[str, object]:
    """Train a model in `output_directory` on two thirds of `corpus_path`, and test on the rest."""
    splits: dict[str, list[Post]] = {"drinks": [], "background": [], "test": []}
    for post in read_posts(corpus_path):
        assert isinstance(post, Post)
        train_split = "drinks" if post.source in _ALCOHOL_SOURCES else "background"
        splits["test" if zlib.crc32(post.id.encode()) % 3 == 0 else train_split].append(post)
    output_directory.mkdir(parents=True, exist_ok=True)
    for name in ("drinks", "background"):
        lines = msgspec.json.Encoder().encode_lines(splits[name])
        (output_directory / f"{name}.jsonl").write_bytes(lines)

    start_time = time.monotonic()
    config = TrainingConfig(
        meanings=ROOT / "docs/tutorial/alcohol-names.csv",
        lexicon=ROOT / "docs/tutorial/alcohol-terms.csv",
        corpora=(output_directory / "drinks.jsonl",),
        background=(output_directory / "background.jsonl",),
        base_model=get_lexicon_path().parent,
    )
    train_model(config, output_directory / "model")
    training_seconds = round(time.monotonic() - start_time)

    annotations = SpanAnnotations([ROOT / "data/probes/alcohol-marks.csv"])
    labels = [label for post in splits["test"] for label in annotations.pop_labels(post)]
    background_texts = [post.text for post in splits["test"] if post.source not in _ALCOHOL_SOURCES]
    stride = 1 + len(background_texts) // _MAX_BACKGROUND_TEST_POSTS
    detector = Detector.load(output_directory / "model", lexicon=config.lexicon)
    report = evaluate_detector(detector, labels, background_texts[::stride])
    return {
        "seconds": training_seconds,
        "codeword": report.codeword,
        "keyword_list": report.keyword_list,
    }


def main() -> None:
    """Run the benchmark, and print the training time and the metrics as JSON."""
    parser = argparse.ArgumentParser("python -m benchmarks.category", description=__doc__)
    parser.add_argument("background_corpus", type=Path, help="posts that include alcohol forums")
    parser.add_argument("output_directory", type=Path, help="directory for the splits and model")
    arguments = parser.parse_args()
    metrics = run_benchmark(arguments.background_corpus, arguments.output_directory)
    print(msgspec.json.encode(metrics).decode())


if __name__ == "__main__":
    main()
