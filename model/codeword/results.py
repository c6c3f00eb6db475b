"""The output record types, which every interface returns.

The class docstrings are also the descriptions in the generated JSON Schemas.
"""

import heapq
import re
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter

import msgspec

RESULT_SCHEMA_VERSION = 1
# Together, these limits keep a result under Kafka's default record size limit of 1 MB.
MAX_FLAGS = 200
_MAX_FLAG_TEXT_CHARS = 200
_CONTEXT_CHARS = 60


class MeaningScore(msgspec.Struct, frozen=True):
    """One possible meaning of a term occurrence.

    Attributes:
        meaning: The name of a meaning in the flag's category.
        score: The part of the flag's `score` that is assigned to this meaning.
    """

    meaning: str
    score: float


class Flag(msgspec.Struct, frozen=True):
    """One classified occurrence of a lexicon term in a post.

    Attributes:
        start: The start offset in the original text, in Unicode code points.
        end: The exclusive end offset in the original text, in Unicode code points.
        text: The occurrence as it appears in the post, truncated to 200 characters.
        term: The term as it appears in the lexicon.
        category: The most probable of the term's categories.
        meaning: The most probable meaning in `category`, or null if the model is uncertain.
        score: The probability, from 0 to 1, that the occurrence is coded.
        flagged: Whether `score` is at least the threshold of `category`. It is false only if
            literal occurrences were requested.
        meanings: Up to three meanings in `category`, the most probable first.
        context: `text` with up to 60 characters of the post on each side.
    """

    start: int
    end: int
    text: str
    term: str
    category: str
    meaning: str | None
    score: float
    flagged: bool
    meanings: tuple[MeaningScore, ...]
    context: str

    def find_span_in_context(self) -> tuple[int, int] | None:
        """Locate `text` in `context`.

        Repeated matches are ranked by their distance from the ends of `context` and by whether
        they are whole words.

        Returns:
            The start and end offsets in `context`, or None if `text` is empty or absent from it.
        """
        spans = [match.span() for match in re.finditer(re.escape(self.text or "\0"), self.context)]
        expected_start = min(self.start, _CONTEXT_CHARS)

        def compute_penalty(span: tuple[int, int]) -> tuple[bool, bool, int]:
            start, end = span
            exceeds_context = start > expected_start or len(self.context) - end > _CONTEXT_CHARS
            neighbors = self.context[:start][-1:] + self.context[end:][:1]
            is_inside_word = start != self.start and any(map(str.isalnum, neighbors))
            return exceeds_context, is_inside_word, abs(expected_start - start)

        return min(spans, key=compute_penalty, default=None)


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """The result of scanning one post. Every field is always present.

    Attributes:
        schema: The version of this format.
        id: The post's ID.
        source: The post's source, or null if unknown.
        created_at: The post's creation time, or null if unknown.
        model: The version of the model that scored the post.
        lexicon: A hash of the terms and allowed phrases that were in effect.
        flags_omitted: The number of flags dropped because of the limit on `flags`.
        flags: The flags, ordered by `start`. At most 200 are kept: those with the highest scores.
    """

    schema: int = RESULT_SCHEMA_VERSION
    id: str
    source: str | None
    created_at: datetime | None
    model: str
    lexicon: str
    flags_omitted: int
    flags: tuple[Flag, ...]

    def to_json(self) -> bytes:
        """Serialize the result.

        Returns:
            One UTF-8 JSON object on a single line, with no trailing newline.
        """
        return msgspec.json.encode(self)


def select_top_flags(flags: Sequence[Flag]) -> tuple[Flag, ...]:
    """Return the `MAX_FLAGS` highest-scoring of `flags`, in text order."""
    if len(flags) <= MAX_FLAGS:
        return tuple(flags)
    top_flags = heapq.nlargest(MAX_FLAGS, flags, key=attrgetter("score"))
    return tuple(sorted(top_flags, key=attrgetter("start")))


def extract_excerpt(text: str, start: int, end: int) -> tuple[str, str]:
    """Return `Flag.text` and `Flag.context` for `text[start:end]`, trimming partial words."""
    flag_text = text[start : min(end, start + _MAX_FLAG_TEXT_CHARS)]
    left_context = text[max(0, start - _CONTEXT_CHARS) : start]
    right_context = text[end : end + _CONTEXT_CHARS]
    if start > _CONTEXT_CHARS:
        left_context = left_context.split(" ", 1)[-1]
    if end + _CONTEXT_CHARS < len(text):
        right_context = right_context.rsplit(" ", 1)[0]
    return flag_text, left_context + flag_text + right_context
