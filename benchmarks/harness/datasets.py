"""The benchmark input files, derived from two files of posts."""

import random
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from benchmarks.harness.scan_job import load_posts
from codeword import Post, get_lexicon_path

REPETITION_COUNT = 10
_MIN_LONG_POST_CHARS = 100_000
_MAX_SHORT_POST_CHARS = 140
_RANDOM_TERM_COUNT = 100_000


@dataclass(frozen=True)
class BenchmarkDatasets:
    """The paths of the generated input files."""

    mixed: Path
    dense: Path
    long: Path
    """The text of `mixed`, concatenated into very long posts."""
    short: Path
    """The short posts of `mixed`."""
    repeated: Path
    """`mixed`, `REPETITION_COUNT` times with new ids. Valid for memory, never for throughput."""
    large_lexicon: Path

    @classmethod
    def from_files(cls, mixed_path: Path, dense_path: Path, output_directory: Path) -> Self:
        """Write the datasets derived from `mixed_path` and `dense_path` to `output_directory`."""

        def write_posts(file_name: str, posts: Iterable[Post]) -> Path:
            path = output_directory / file_name
            with path.open("wb") as file:
                file.writelines(msgspec.json.encode(post) + b"\n" for post in posts)
            return path

        posts = _load_shuffled_posts(mixed_path)
        short_posts = (post for post in posts if len(post.text) <= _MAX_SHORT_POST_CHARS)
        repeated_posts = (
            Post(f"{repetition}/{post.id}", post.text)
            for repetition in range(REPETITION_COUNT)
            for post in posts
        )
        return cls(
            mixed=write_posts("mixed.jsonl", posts),
            dense=write_posts("dense.jsonl", _load_shuffled_posts(dense_path)),
            long=write_posts("long.jsonl", _concatenate_posts(posts)),
            short=write_posts("short.jsonl", short_posts),
            repeated=write_posts("repeated.jsonl", repeated_posts),
            large_lexicon=_write_large_lexicon(output_directory / "lexicon.csv"),
        )


def _load_shuffled_posts(path: Path) -> list[Post]:
    """Shuffle the posts in `path`, so that the prefix a slow baseline reads is representative."""
    posts = load_posts(path)
    random.Random(0).shuffle(posts)
    return posts


def _concatenate_posts(posts: Iterable[Post]) -> Iterator[Post]:
    text = ""
    for post in posts:
        text += f"{post.text}\n"
        if len(text) >= _MIN_LONG_POST_CHARS:
            yield Post(post.id, text)
            text = ""


def _write_large_lexicon(path: Path) -> Path:
    """Write the bundled lexicon to `path`, plus random words and phrases that rarely match."""
    rng = random.Random(0)

    def generate_word() -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 9)))

    terms = (
        " ".join(generate_word() for _ in range(1 + index % 2))
        for index in range(_RANDOM_TERM_COUNT)
    )
    rows = "".join(f"{term},drug,\n" for term in terms)
    path.write_text(get_lexicon_path().read_text("utf-8") + rows, "utf-8")
    return path
