"""Prometheus metrics of `codeword trends`."""

import collections
import time
from collections.abc import Iterable, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from codeword_streams.observability.labels import MAX_SOURCE_LABELS, BoundedLabel
from codeword_streams.trends.spike_detector import Spike
from codeword_streams.trends.window_counts import Series

_TOP_TERM_COUNT = 20
_MAX_LABELS_BY_DIMENSION = {"term": 500, "meaning": 100, "source": MAX_SOURCE_LABELS}


class TrendMetrics:
    """The `codeword_trends_*` metrics in their own registry, with bounded label cardinality."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def create_counter(name: str, description: str, *label_names: str) -> Counter:
            return Counter(f"codeword_trends_{name}", description, label_names, registry=registry)

        def create_gauge(name: str, description: str, *label_names: str) -> Gauge:
            return Gauge(f"codeword_trends_{name}", description, label_names, registry=registry)

        self.results = create_counter("results", "Results consumed from the flags topic")
        self.unreadable = create_counter("unreadable", "Records that failed to decode as a result")
        self._spikes = create_counter("spikes", "Spikes published", "kind")
        self._last_spike_timestamp = create_gauge(
            "last_spike_timestamp_seconds", "Unix time of a series' latest spike", "kind", "name"
        )
        self._term_posts = create_gauge(
            "term_posts", "Flagged posts in the last two windows, for the top terms", "term"
        )
        self._exported_term_labels: set[str] = set()
        self._labels_by_dimension = {
            dimension: BoundedLabel(max_labels)
            for dimension, max_labels in _MAX_LABELS_BY_DIMENSION.items()
        }
        for dimension in self._labels_by_dimension:
            self._spikes.labels(dimension)  # export 0, so that queries see the first increment

    def record_spikes(self, spikes: Iterable[Spike]) -> None:
        """Count `spikes`, and set the last-spike timestamp of their series to the current time."""
        for spike in spikes:
            self._spikes.labels(spike.kind).inc()
            name_label = self._labels_by_dimension[spike.kind](spike.name)
            self._last_spike_timestamp.labels(spike.kind, name_label).set(time.time())

    def update_top_terms(self, *window_counts: Mapping[Series, int]) -> None:
        """Export the terms with the highest totals in `window_counts`, and remove the others."""
        term_counts = collections.Counter[str]()
        for counts in window_counts:
            term_counts.update(
                {name: count for (dimension, name), count in counts.items() if dimension == "term"}
            )
        label_counts = collections.Counter[str]()
        for term, count in term_counts.most_common(_TOP_TERM_COUNT):
            label_counts[self._labels_by_dimension["term"](term)] += count
        for label in self._exported_term_labels - label_counts.keys():
            self._term_posts.remove(label)
        for label, count in label_counts.items():
            self._term_posts.labels(label).set(count)
        self._exported_term_labels = set(label_counts)
