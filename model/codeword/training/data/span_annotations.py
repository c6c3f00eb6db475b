"""Labels that reference a corpus by post and offset, so that they can be shared without text."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import msgspec

from codeword.errors import InputError
from codeword.io.csv_reader import read_strict_rows
from codeword.labels import Label
from codeword.lexicon import Sense
from codeword.names import normalize_name
from codeword.posts import Post


class _Span(msgspec.Struct, frozen=True):
    source: str
    post: str
    start: int
    end: int
    category: str = ""
    """Empty for a literal occurrence."""
    meaning: str = ""


class SpanAnnotations:
    """The spans in the CSV files at `paths` that have not been matched to a post yet."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._spans_by_post: defaultdict[tuple[str, str], list[_Span]] = defaultdict(list)
        for path in paths:
            for line_number, cells in read_strict_rows(path, ["source", "post", "start", "end"]):
                try:
                    span = msgspec.convert(cells, _Span, strict=False)
                except msgspec.ValidationError as error:
                    raise InputError(f"{path}, line {line_number}: {error}") from error
                self._spans_by_post[span.source, span.post].append(span)

    @property
    def unmatched_count(self) -> int:
        """The number of spans that `pop_labels` has not returned."""
        return sum(map(len, self._spans_by_post.values()))

    def collect_senses(self) -> set[Sense]:
        """Return the senses of the unmatched coded spans, with normalized but unvalidated names."""
        return {
            Sense(normalize_name(span.category), normalize_name(span.meaning) or None)
            for spans in self._spans_by_post.values()
            for span in spans
            if span.category
        }

    def pop_labels(self, post: Post) -> list[Label]:
        """Remove the spans of `post`, and return them as labels on its text."""
        spans = self._spans_by_post.pop((post.source or "", post.id), [])
        try:
            return [
                Label(
                    post.text,
                    span.start,
                    span.end,
                    bool(span.category),
                    span.category,
                    span.meaning,
                    post.id,
                    post.source,
                )
                for span in spans
            ]
        except ValueError as error:
            raise InputError(f"span annotation on post {post.key}: {error}") from error
