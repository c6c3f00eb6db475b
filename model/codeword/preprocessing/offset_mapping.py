"""Edit text while keeping a map from the new offsets to the original offsets."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

type Edit = tuple[int, int, str]
"""`(start, end, replacement)`, which replaces `text[start:end]`."""

type _OffsetMap = list[tuple[int, int, int, int]]
"""`(new_start, new_end, old_start, old_end)` for each edit in one pass."""


class MappedText(NamedTuple):
    """Edited text, with an offset map for each pass that edited it."""

    text: str
    offset_maps: tuple[_OffsetMap, ...] = ()

    def apply_edits(self, edits: Iterable[Edit]) -> "MappedText":
        """Return the result of applying `edits`, which must be sorted and must not overlap."""
        segments: list[str] = []
        offset_map: _OffsetMap = []
        previous_end = shift = 0
        for start, end, replacement in edits:
            segments += (self.text[previous_end:start], replacement)
            offset_map.append((start + shift, start + shift + len(replacement), start, end))
            shift += len(replacement) - (end - start)
            previous_end = end
        if not offset_map:
            return self
        segments.append(self.text[previous_end:])
        return MappedText("".join(segments), (*self.offset_maps, offset_map))

    def get_original_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the span of the original text that produced `text[start:end]`."""
        for offset_map in reversed(self.offset_maps):
            start, end = _get_old_span(offset_map, start)[0], _get_old_span(offset_map, end - 1)[1]
        return start, end


def _get_old_span(offset_map: _OffsetMap, offset: int) -> tuple[int, int]:
    """Return the span that the character at `offset` had before the pass of `offset_map`."""
    preceding_edit_count = bisect_right(offset_map, offset, key=itemgetter(0))
    if preceding_edit_count:
        _, new_end, old_start, old_end = offset_map[preceding_edit_count - 1]
        if offset < new_end:
            return old_start, old_end
        offset += old_end - new_end
    return offset, offset + 1
