"""Count flagged posts in tumbling event-time windows, by term, meaning and source."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, Self

from codeword import Result

BASELINE_WINDOW_COUNT = 36
RETAINED_WINDOW_COUNT = BASELINE_WINDOW_COUNT + 12  # so that a late post still has a full baseline


class Series(NamedTuple):
    """The key of a time series, such as ("term", "ice"). Stored as an array: keep the order."""

    dimension: str
    name: str


ALL_POSTS = Series("all", "")

type WindowedSeries = tuple[int, Series]
"""A window index and a series, which together identify one count."""


class FlagEvent(NamedTuple):
    """The series that one flagged post increments.

    The changelog stores it as a positional JSON array, so the field order must not change.
    """

    event_time: float
    series: tuple[Series, ...]

    @classmethod
    def from_result(cls, result: Result, event_time: float) -> Self | None:
        """Return the event of `result` at `event_time`, or None if nothing is flagged."""
        flags = [flag for flag in result.flags if flag.flagged]
        series = {Series("term", flag.term) for flag in flags}
        series |= {Series("meaning", flag.meaning) for flag in flags if flag.meaning}
        if result.source:
            series.add(Series("source", result.source))
        return cls(event_time, tuple(sorted(series))) if flags else None


@lru_cache(maxsize=65_536)
def _intern_series(series: tuple[Series, ...]) -> tuple[Series, ...]:
    """Return one shared instance of `series`, to save memory: most posts repeat a few values."""
    return series


class WindowCounts:
    """Idempotent counts: each post has one event, which a duplicate or an edit replaces."""

    def __init__(self, window_seconds: int) -> None:
        self.window_seconds = window_seconds
        self._events: dict[str, FlagEvent] = {}
        self._counts: defaultdict[int, Counter[Series]] = defaultdict(Counter)
        self._min_window_index = float("-inf")

    def get_window_index(self, event_time: float) -> int:
        """Return the index of the window that contains `event_time`, in epoch seconds."""
        return int(event_time // self.window_seconds)

    def get_counts(self, window_index: int) -> Mapping[Series, int]:
        """Return the post count of each series in the window `window_index`."""
        return self._counts.get(window_index, {})

    def iterate_series(self) -> Iterator[WindowedSeries]:
        """Iterate over every series of every retained window."""
        return ((index, series) for index, counts in self._counts.items() for series in counts)

    def set_event(self, post_hash: str, event: FlagEvent | None) -> bool:
        """Replace the event of `post_hash` with `event`, and return whether it changed.

        An `event` that is None, or older than the retained windows, only removes the previous one.
        """
        if event and self.get_window_index(event.event_time) < self._min_window_index:
            event = None
        previous_event = self._events.pop(post_hash, None)
        if event:
            self._events[post_hash] = event._replace(series=_intern_series(event.series))
        for counted_event, delta in ((previous_event, -1), (event, 1)):
            if counted_event:
                counts = self._counts[self.get_window_index(counted_event.event_time)]
                for series in (ALL_POSTS, *counted_event.series):
                    counts[series] += delta
        return previous_event != event

    def evict_expired(self, watermark: float) -> int:
        """Evict the windows that have expired at `watermark`, and return the first index kept."""
        min_window_index = self.get_window_index(watermark) - RETAINED_WINDOW_COUNT
        if min_window_index != self._min_window_index:
            self._min_window_index = min_window_index
            for window_index in [index for index in self._counts if index < min_window_index]:
                del self._counts[window_index]
            self._events = {
                post_hash: event
                for post_hash, event in self._events.items()
                if self.get_window_index(event.event_time) >= min_window_index
            }
        return min_window_index
