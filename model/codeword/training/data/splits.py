"""Split examples into training and validation sets."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from codeword.training.data.examples import Example

# One hash bucket of each is held out.
_POST_BUCKET_COUNT = 10
_TERM_BUCKET_COUNT = 40
_SOURCE_BUCKET_COUNT = 12
_MAX_SOURCE_FRACTION = 0.03  # a larger source would dominate the validation set


class DatasetSplits(NamedTuple):
    """Disjoint sets of examples."""

    training: list[Example]
    validation: list[Example]
    withheld: list[Example]
    """Extra examples that have a source, a term or a post in common with the validation set."""


def split_examples(primary: Sequence[Example], extra: Sequence[Example]) -> DatasetSplits:
    """Hold out whole sources, terms and posts. Only `primary`, not `extra`, is validated on."""
    held_out_sources = select_held_out_sources(
        [example.source for example in primary], [example.source for example in extra]
    )

    def has_held_out_source_or_term(example: Example) -> bool:
        return example.source in held_out_sources or is_in_hash_bucket(
            example.term, _TERM_BUCKET_COUNT
        )

    held_out_posts = {
        example.post
        for example in primary
        if has_held_out_source_or_term(example)
        or is_in_hash_bucket(example.post, _POST_BUCKET_COUNT)
    }
    splits = DatasetSplits([], [], [])
    for example in primary:
        (splits.validation if example.post in held_out_posts else splits.training).append(example)
    for example in extra:
        is_held_out = example.post in held_out_posts or has_held_out_source_or_term(example)
        (splits.withheld if is_held_out else splits.training).append(example)
    return splits


def select_held_out_sources(
    sources: Sequence[str | None], extra_sources: Sequence[str | None] = ()
) -> set[str | None]:
    """Return the small held-out sources among `sources` and `extra_sources`.

    `sources` has one item per example, which determines the size of each source.
    """
    counts, max_count = Counter(sources), _MAX_SOURCE_FRACTION * len(sources)
    return {
        source
        for source in {*counts, *extra_sources}
        if is_held_out_source(source) and counts[source] <= max_count
    }


def is_held_out_source(source: str | None) -> bool:
    """Return whether `source` hashes to the held-out bucket."""
    return is_in_hash_bucket(source, _SOURCE_BUCKET_COUNT)


def is_in_hash_bucket(key: str | None, bucket_count: int) -> bool:
    """Return whether `key` hashes to the first of `bucket_count` buckets. None never does."""
    return key is not None and zlib.crc32(key.encode(errors="replace")) % bucket_count == 0
