"""Turn records of the flags topic into spikes, metrics and changelog entries, without I/O."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from codeword import Result
from codeword_streams.trends.metrics import TrendMetrics
from codeword_streams.trends.spike_detector import Spike, SpikeDetector
from codeword_streams.trends.watermark import Watermark
from codeword_streams.trends.window_counts import FlagEvent, WindowCounts, WindowedSeries

# A `created_at` further ahead of the record's timestamp than this is replaced by that timestamp.
_MAX_CLOCK_SKEW_SECONDS = 2 * 24 * 3600


class ResultRecord(NamedTuple):
    """A record of the flags topic, with its Kafka timestamp in epoch seconds."""

    value: bytes | None
    partition: int
    timestamp: float


class ChangelogEntry(NamedTuple):
    """A post's encoded `FlagEvent`, or a tombstone if `value` is None."""

    partition: int
    post_hash: str
    value: bytes | None


class TrendProcessor:
    """Counts flagged posts in tumbling windows of `window_seconds`, and detects spikes."""

    def __init__(self, window_seconds: int, metrics: TrendMetrics) -> None:
        self._window_counts = WindowCounts(window_seconds)
        self._spike_detector = SpikeDetector(self._window_counts)
        self._watermark = Watermark()
        self._metrics = metrics

    def restore_events(self, stored_events: Iterable[tuple[str, bytes]]) -> None:
        """Rebuild the counts from `stored_events`, the changelog's keys and values.

        Their spikes are marked as reported: a spike is published before its events are stored.
        """
        for post_hash, value in stored_events:
            self._window_counts.set_event(post_hash, msgspec.json.decode(value, type=FlagEvent))
        self._spike_detector.detect_new_spikes(self._window_counts.iterate_series())

    def process_records(
        self, records: Iterable[ResultRecord]
    ) -> tuple[list[Spike], list[ChangelogEntry]]:
        """Count `records`, and return the new spikes and the changelog entries to write."""
        window_counts = self._window_counts
        changelog_entries = []
        updated_series = set[WindowedSeries]()
        for record in records:
            try:
                result = msgspec.json.decode(record.value or b"", type=Result)
            except ValueError, RecursionError:
                self._metrics.unreadable.inc()
                continue
            self._metrics.results.inc()
            event_time = result.created_at.timestamp() if result.created_at else record.timestamp
            if event_time > record.timestamp + _MAX_CLOCK_SKEW_SECONDS:
                event_time = record.timestamp
            self._watermark.record_event_time(record.partition, event_time)
            post_hash, event = _hash_post_key(result), FlagEvent.from_result(result, event_time)
            if window_counts.set_event(post_hash, event):
                value = event and msgspec.json.encode(event)
                changelog_entries.append(ChangelogEntry(record.partition, post_hash, value))
                if event:
                    window_index = window_counts.get_window_index(event_time)
                    updated_series.update((window_index, series) for series in event.series)
        spikes = self._spike_detector.detect_new_spikes(updated_series)
        if (low_watermark := self._watermark.get_low_watermark()) is not None:
            self._spike_detector.evict_windows_before(window_counts.evict_expired(low_watermark))
        if (high_watermark := self._watermark.get_high_watermark()) is not None:
            latest_index = window_counts.get_window_index(high_watermark)
            self._metrics.update_top_terms(
                window_counts.get_counts(latest_index - 1), window_counts.get_counts(latest_index)
            )
        return spikes, changelog_entries


def _hash_post_key(result: Result) -> str:
    """Return the changelog key for the post of `result`, which pseudonymizes its id."""
    post_key = repr((result.source or "", result.id))
    return hashlib.blake2b(post_key.encode(), digest_size=10).hexdigest()
