"""The command line, lexicon reader, classifier head and Redis output of both baseline workers."""

import argparse
import csv
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray
from redis import Redis

type FloatArray = NDArray[np.float32]

THREAD_COUNT = os.process_cpu_count() or 1  # follows the CPU affinity
_FLAGGED_FRACTION = 0.075
_TTL_SECONDS = 3600


class Post(TypedDict):
    """A decoded input record."""

    id: str | int
    source: NotRequired[str | None]
    text: str


class Candidate(NamedTuple):
    """The span of a lexicon term in a post."""

    post: Post
    start: int
    end: int


def parse_arguments(description: str | None) -> argparse.Namespace:
    """Parse a baseline worker's command line, with `description` as its help text."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--brokers", default="127.0.0.1:9092")
    parser.add_argument("--redis", default="redis://127.0.0.1:6379/0", help="Redis URL")
    parser.add_argument("--input-topic", default="posts")
    parser.add_argument("--output-topic", default="baseline-flags")
    parser.add_argument("--group", default="baseline")
    parser.add_argument("--lexicon", type=Path, help="CSV file with a `term` column")
    parser.add_argument("--cache", type=Path, required=True, help="directory for exported models")
    parser.add_argument("--prepare", action="store_true", help="download the model, then exit")
    arguments = parser.parse_args()
    if not (arguments.prepare or arguments.lexicon):
        parser.error("--lexicon is required without --prepare")
    return arguments


def read_terms(lexicon_path: Path) -> set[str]:
    """Return the lowercase terms in `lexicon_path`."""
    with lexicon_path.open(encoding="utf-8", newline="") as file:
        return {row["term"].lower() for row in csv.DictReader(file)}


class RandomHead:
    """A seeded, untrained linear head, which suffices because only speed is compared.

    No fixed threshold suits untrained weights on every stream, so it flags the top 7.5% of each
    batch's candidates. Both baselines therefore write the same fraction of output.
    """

    def __init__(self, hidden_size: int) -> None:
        rng = np.random.default_rng(0)
        self._weights = rng.standard_normal(hidden_size, np.float32) / hidden_size**0.5

    def build_results(
        self, candidates: Sequence[Candidate], hidden_states: FloatArray
    ) -> dict[str, bytes]:
        """Score `candidates` from their `hidden_states`, and return flagged posts' JSON by key."""
        scores = 1 / (1 + np.exp(-hidden_states @ self._weights))
        top_indices = np.argsort(-scores)[: round(len(scores) * _FLAGGED_FRACTION)]
        flags_by_post: dict[tuple[object, object], list[dict[str, object]]] = defaultdict(list)
        for index in sorted(top_indices.tolist()):
            post, start, end = candidates[index]
            text, score = post["text"][start:end], float(scores[index])
            flags_by_post[post.get("source"), post["id"]].append(
                {"start": start, "end": end, "text": text, "score": score}
            )
        return {
            f"{source}:{id_}": json.dumps({"id": id_, "source": source, "flags": flags}).encode()
            for (source, id_), flags in flags_by_post.items()
        }


def store_results(redis: Redis, results: dict[str, bytes]) -> None:
    """Write `results` to `redis` in one pipeline."""
    with redis.pipeline(transaction=False) as pipeline:
        for key, record in results.items():
            pipeline.set(f"baseline:post:{key}", record, ex=_TTL_SECONDS)
        pipeline.execute()
