"""Detect windows in which the count of a series is significantly above its baseline."""

from collections.abc import Iterable
from datetime import UTC, datetime
from math import log
from statistics import fmean, pstdev

import msgspec

from codeword_streams.trends.window_counts import (
    ALL_POSTS,
    BASELINE_WINDOW_COUNT,
    Series,
    WindowCounts,
    WindowedSeries,
)

_MIN_POST_COUNT = 8
_MIN_BASELINE_RATIO = 4
_MIN_STANDARD_DEVIATIONS = 5
_MIN_LOG_LIKELIHOOD_RATIO = 12  # a stationary series exceeds it in about one window per million
_MIN_HISTORY_WINDOWS = 6
_TRIM_FRACTION = 0.1
_MIN_TRAFFIC_RATIO = 0.05


class Spike(msgspec.Struct, frozen=True, kw_only=True):
    """A record of the spikes topic. The field names are public JSON keys."""

    schema: int = 1
    kind: str
    """The dimension of the series: "term", "meaning" or "source"."""
    name: str
    window_start: datetime
    window_end: datetime
    count: int
    """The count at detection time, when the window may still have been open."""
    baseline: float


class SpikeDetector:
    """Reports each spike in `window_counts` once, even if it spans consecutive windows."""

    def __init__(self, window_counts: WindowCounts) -> None:
        self._window_counts = window_counts
        self._spiking_series: set[WindowedSeries] = set()

    def detect_new_spikes(self, updated_series: Iterable[WindowedSeries]) -> list[Spike]:
        """Return the unreported spikes among `updated_series`, whose counts have increased."""
        spikes = []
        for window_index, series in sorted(set(updated_series) - self._spiking_series):
            if series != ALL_POSTS and (spike := self._detect_spike(window_index, series)):
                adjacent_windows = {(window_index - 1, series), (window_index + 1, series)}
                if self._spiking_series.isdisjoint(adjacent_windows):
                    spikes.append(spike)
                self._spiking_series.add((window_index, series))
        return spikes

    def evict_windows_before(self, min_window_index: int) -> None:
        """Discard the deduplication state of the windows before `min_window_index`."""
        self._spiking_series = {key for key in self._spiking_series if key[0] >= min_window_index}

    def _detect_spike(self, window_index: int, series: Series) -> Spike | None:
        count = self._window_counts.get_counts(window_index).get(series, 0)
        if count < _MIN_POST_COUNT:
            return None
        history = self._get_history(window_index, series)
        if len(history) < _MIN_HISTORY_WINDOWS:
            return None
        # Trim the highest counts, so that one spike does not mask the next.
        trimmed_history = sorted(history)[: len(history) - int(_TRIM_FRACTION * len(history))]
        # Add the standard error, since a short history can underestimate a rare series.
        baseline = fmean(trimmed_history) + (sum(trimmed_history) ** 0.5 + 1) / len(trimmed_history)
        log_likelihood_ratio = count * log(count / baseline) - count + baseline  # Poisson
        count_threshold = max(
            _MIN_BASELINE_RATIO * baseline,
            baseline + _MIN_STANDARD_DEVIATIONS * pstdev(trimmed_history),
        )
        if count < count_threshold or log_likelihood_ratio < _MIN_LOG_LIKELIHOOD_RATIO:
            return None
        window_start, window_end = (
            datetime.fromtimestamp(index * self._window_counts.window_seconds, UTC)
            for index in (window_index, window_index + 1)
        )
        return Spike(
            kind=series.dimension,
            name=series.name,
            window_start=window_start,
            window_end=window_end,
            count=count,
            baseline=round(baseline, 2),
        )

    def _get_history(self, window_index: int, series: Series) -> list[int]:
        """Return the counts of `series` in the baseline windows before `window_index`.

        Windows with almost no traffic are excluded: an outage, or the time before the stream
        started, would bias the baseline downward.
        """
        current_counts = self._window_counts.get_counts(window_index)
        min_traffic = _MIN_TRAFFIC_RATIO * (current_counts[ALL_POSTS] - current_counts[series])
        baseline_indices = range(window_index - BASELINE_WINDOW_COUNT, window_index)
        return [
            counts.get(series, 0)
            for counts in map(self._window_counts.get_counts, baseline_indices)
            if counts.get(ALL_POSTS, 0) > min_traffic
        ]
