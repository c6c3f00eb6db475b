"""Generate a seeded stream of posts, edits, deletions and malformed records."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from codeword import Post
from codeword_streams.kafka.producer import Message
from scripts import ROOT

_TERM_PROBABILITY = 0.04
_REVISION_PROBABILITY = 0.02
_MALFORMED_PROBABILITY = 0.0005
# Only recent posts are revised, so that a fault often occurs between two versions of a post.
_RECENT_POST_COUNT = 200
_BENIGN_TEXTS = ["thanks, that helped a lot", "see you all on Monday", "what a lovely photo"]


class Workload:
    """A message generator that tracks the final state of every post, for verification."""

    def __init__(self, seed: int) -> None:
        self.malformed_values: set[bytes] = set()
        self._rng = Random(seed)
        self._revisable_post_ids: list[str] = []
        self._latest_values: dict[str, bytes] = {}
        self._message_count = 0
        with (ROOT / "data" / "written.csv").open(encoding="utf-8") as file:
            self._term_texts = [row["text"] for row in csv.DictReader(file)]

    def generate_messages(self, message_count: int) -> Iterator[Message]:
        """Yield the next `message_count` messages of the stream."""
        for _ in range(message_count):
            self._message_count += 1
            sample, post_id = self._rng.random(), str(self._message_count)
            if sample < _MALFORMED_PROBABILITY:
                self.malformed_values.add(value := b'{"cut off": %d' % self._message_count)
                yield Message(None, value)
            elif (
                sample < _MALFORMED_PROBABILITY + _REVISION_PROBABILITY and self._revisable_post_ids
            ):
                recent_post_ids = self._revisable_post_ids[-_RECENT_POST_COUNT:]
                yield self._create_revision(self._rng.choice(recent_post_ids))
            elif sample > 1 - _TERM_PROBABILITY:
                self._revisable_post_ids.append(post_id)
                yield self._create_post(post_id, self._rng.choice(self._term_texts))
            else:
                yield self._create_post(post_id, self._rng.choice(_BENIGN_TEXTS))

    def write_final_posts(self, path: Path) -> None:
        """Write the latest version of every undeleted post to `path`, as JSON Lines."""
        with path.open("wb") as file:
            file.writelines(value + b"\n" for value in self._latest_values.values())

    def _create_revision(self, post_id: str) -> Message:
        revision_type = self._rng.choice(["edit", "benign edit", "deletion", "tombstone"])
        if "edit" in revision_type:
            texts = self._term_texts if revision_type == "edit" else _BENIGN_TEXTS
            return self._create_post(post_id, self._rng.choice(texts))
        self._latest_values.pop(post_id, None)
        deletion = json.dumps({"id": post_id, "deleted": True}).encode()
        return Message(_encode_key(post_id), deletion if revision_type == "deletion" else None)

    def _create_post(self, post_id: str, text: str) -> Message:
        post = {"id": post_id, "text": text, "created_at": 1_800_000_000 + self._message_count}
        self._latest_values[post_id] = json.dumps(post).encode()
        return Message(_encode_key(post_id), self._latest_values[post_id])


def _encode_key(post_id: str) -> bytes:
    return Post(post_id, "").key.encode()
