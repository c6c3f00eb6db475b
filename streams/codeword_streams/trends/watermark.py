"""Track event-time progress for each partition."""

import time
from collections import defaultdict, deque
from statistics import median_low

_SAMPLE_SIZE = 101
_IDLE_TIMEOUT_SECONDS = 30


class Watermark:
    """Each partition's progress, as the median of its recent event times to ignore outliers."""

    def __init__(self) -> None:
        self._event_times: defaultdict[int, deque[float]] = defaultdict(
            lambda: deque(maxlen=_SAMPLE_SIZE)
        )
        self._last_received_at: dict[int, float] = {}
        self._first_received_at: float | None = None

    def record_event_time(self, partition: int, event_time: float) -> None:
        """Record that `partition` delivered a record with `event_time`, in epoch seconds."""
        self._event_times[partition].append(event_time)
        self._last_received_at[partition] = time.monotonic()
        self._first_received_at = self._first_received_at or self._last_received_at[partition]

    def get_low_watermark(self) -> float | None:
        """Return the minimum progress of the partitions that are not idle, if there are any.

        It is None for one idle timeout after the first record, so that every partition is fetched.
        """
        idle_cutoff = time.monotonic() - _IDLE_TIMEOUT_SECONDS
        if self._first_received_at is None or self._first_received_at > idle_cutoff:
            return None
        active_watermarks = (
            median_low(self._event_times[partition])
            for partition, received_at in self._last_received_at.items()
            if received_at > idle_cutoff
        )
        return min(active_watermarks, default=None)

    def get_high_watermark(self) -> float | None:
        """Return the maximum progress of all partitions, or None before the first record."""
        return max(map(median_low, self._event_times.values()), default=None)
