"""Measure the recall of `discover` on synthetic code words substituted into a corpus."""

import argparse
import json
from pathlib import Path
from random import Random

from benchmarks.harness.term_substitution import (
    BENIGN_WORDS,
    DRUG_TERMS,
    load_texts,
    substitute_terms,
)
from codeword import Detector
from codeword.discovery import discover

_MAX_POSTS = 15_000
_SUBSTITUTION_COUNT = 10
_SEED_COUNT = 8


def run_benchmark(detector: Detector, texts: list[str], seed: int) -> dict[str, object]:
    """Substitute code words into half of a sample of `texts`, and count those in the top 50."""
    rng = Random(seed)
    sample = rng.sample(texts, min(_MAX_POSTS, len(texts)))
    terms = rng.sample(DRUG_TERMS, _SUBSTITUTION_COUNT)
    substitutions = dict(zip(terms, rng.sample(BENIGN_WORDS, _SUBSTITUTION_COUNT), strict=True))
    sample[::2] = [substitute_terms(text, substitutions) for text in sample[::2]]
    suggestions = {
        suggestion.term: suggestion for suggestion in discover(detector, sample, top=50).suggestions
    }
    hits = {term: suggestions[word] for term, word in substitutions.items() if word in suggestions}
    return {
        "hits": len(hits),
        "correct_meanings": sum(
            suggestion.entry.senses <= detector.lexicon.entries[term].senses
            for term, suggestion in hits.items()
        ),
        "misses": {term: word for term, word in substitutions.items() if term not in hits},
    }


def main() -> None:
    """Run the benchmark once per seed, and print each result as one line of JSON."""
    parser = argparse.ArgumentParser("python -m benchmarks.discovery", description=__doc__)
    parser.add_argument("drug_posts", type=Path, help="file of drug-forum posts")
    texts = load_texts(parser.parse_args().drug_posts)
    detector = Detector.load(plain_names=True)
    for seed in range(_SEED_COUNT):
        print(json.dumps(run_benchmark(detector, texts, seed)), flush=True)


if __name__ == "__main__":
    main()
