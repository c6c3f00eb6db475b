"""Reservoir sampling of context windows."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from random import Random

from codeword.matching.context_window import Window


class KeyedReservoir[Key: Hashable]:
    """Stores a uniform sample of up to `capacity` windows for each key."""

    def __init__(self, capacity: int, rng: Random) -> None:
        self.seen_counts: Counter[Key] = Counter()
        self._windows: defaultdict[Key, list[Window]] = defaultdict(list)
        self._capacity = capacity
        self._rng = rng

    def __getitem__(self, key: Key) -> list[Window]:
        return self._windows.get(key, [])

    def add(self, key: Key, window: Window) -> None:
        """Count `window` under `key`, and store it with the probability that keeps uniformity."""
        self.seen_counts[key] += 1
        windows = self._windows[key]
        if len(windows) < self._capacity:
            windows.append(window)
        elif (index := self._rng.randrange(self.seen_counts[key])) < self._capacity:
            windows[index] = window

    def remove(self, key: Key) -> None:
        """Remove the windows and the count of `key`."""
        del self._windows[key], self.seen_counts[key]

    def sample(
        self, count: int, weights: Mapping[Key, float], rng: Random
    ) -> list[tuple[Key, Window]]:
        """Sample `count` keys by `weights` and a window for each, and drop the duplicates."""
        if not weights:
            return []
        keys = rng.choices(list(weights), list(weights.values()), k=count)
        return list(dict.fromkeys((key, rng.choice(self._windows[key])) for key in keys))
