"""Write the sample posts to standard output indefinitely, as demo traffic.

Usage: python -m codeword_streams.demo_producer | codeword send -
"""

import random
import time
from contextlib import suppress
from uuid import uuid4

import msgspec
from typer import Exit

from codeword import SAMPLE_POSTS_PATH, Post, read_posts
from codeword_streams.cli.output import write_lines

_POSTS_PER_SECOND = 10


def produce_posts() -> None:
    """Write random sample posts as JSONL, each with a new id, until the pipe is closed."""
    samples = [post for post in read_posts(SAMPLE_POSTS_PATH) if isinstance(post, Post)]
    with suppress(Exit):  # raised by write_lines on a broken pipe
        while True:
            sample = random.choice(samples)
            write_lines([msgspec.json.encode(Post(uuid4().hex, sample.text, sample.source))])
            time.sleep(random.expovariate(_POSTS_PER_SECOND))


if __name__ == "__main__":
    produce_posts()
