"""The worker's Prometheus metrics. No label contains the text of a post."""

import time
from collections.abc import Iterable, Mapping, Sequence

from kafka.consumer.fetcher import ConsumerRecord
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
)

from codeword import Detector, Result, ScanOutput
from codeword_streams.observability.labels import MAX_SOURCE_LABELS, BoundedLabel
from codeword_streams.retry import Service
from codeword_streams.worker.status import WorkerStatus

_UNKNOWN_MEANING_LABEL = "(unsure)"
_SIZE_BUCKETS = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500)
_SCORE_BUCKETS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_SECONDS_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class WorkerMetrics:
    """The metrics of one consumer, in a `registry` of their own."""

    def __init__(self, detector: Detector) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._info = Info("codeword_worker", "Model, lexicon and device in use", registry=registry)
        self._set_info(detector)

        def add_counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"codeword_{name}", description, labels, registry=registry)

        def add_histogram(
            name: str, description: str, buckets: Sequence[float], *labels: str
        ) -> Histogram:
            return Histogram(
                f"codeword_{name}", description, labels, buckets=buckets, registry=registry
            )

        def add_gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(f"codeword_{name}", description, labels, registry=registry)

        self._posts = add_counter("posts", "Posts scanned")
        self._candidates = add_counter("candidates", "Term occurrences classified")
        self._encoded = add_counter("encoded", "Candidates that the gate routed to the encoder")
        self._flags = add_counter("flags", "Flags published", "category")
        self._meanings = add_counter("flag_meanings", "Flags published", "category", "meaning")
        self._sources = add_counter("flag_sources", "Flags published", "source")
        self._source_label = BoundedLabel(MAX_SOURCE_LABELS)
        self._scores = add_histogram(
            "flag_score", "Scores of published flags", _SCORE_BUCKETS, "category"
        )
        self._retractions = add_counter("retractions", "Published results that retract flags")
        self._dead_letters = add_counter("dead_letters", "Records sent to the dead-letter topic")
        self._batch_size = add_histogram("batch_size", "Records per batch", _SIZE_BUCKETS)
        self._batch_duration = add_histogram(
            "batch_seconds", "Time from polling a batch to its commit", _SECONDS_BUCKETS
        )
        self._latency = add_histogram(
            "latency_seconds", "Time from a record's timestamp to its commit", _SECONDS_BUCKETS
        )
        self._lag = add_gauge("consumer_lag", "Records not yet read", "partition")
        self._waiting = add_gauge("waiting", "1 while the worker retries the service", "service")
        self._lost_batches = add_counter("lost_batches", "Batches aborted, to be consumed again")
        self._reload_failed = add_gauge("reload_failed", "1 while a changed file is invalid")
        self._ready = add_gauge("ready", "1 while the model is loaded and Kafka and Redis respond")
        self._last_progress = add_gauge(
            "last_progress_timestamp_seconds", "Time of the consumer loop's last heartbeat"
        )
        self._last_progress.set_to_current_time()
        self._lag_partitions: set[int] = set()
        # `rate` misses the first increment of a series that was not exported at 0.
        for category, meanings in detector.categories.items():
            self._flags.labels(category)
            for meaning in (*meanings, _UNKNOWN_MEANING_LABEL):
                self._meanings.labels(category, meaning)

    def track_service(self, service: Service, status: WorkerStatus) -> None:
        """Export the heartbeat of `status`, and whether `service` blocks it."""
        waiting = self._waiting.labels(service.name.lower())
        waiting.set_function(lambda: status.blocking_service is service)
        self._last_progress.set_function(lambda: status.last_progress_timestamp)

    def track_readiness(self, status: WorkerStatus) -> None:
        """Export the readiness of `status`. Until this call, the worker is reported as unready."""
        self._ready.set_function(lambda: status.is_ready)

    def record_reload(self, new_detector: Detector | None) -> None:
        """Record a reload that produced `new_detector`, or a failed one if it is None."""
        self._reload_failed.set(new_detector is None)
        if new_detector:
            self._set_info(new_detector)

    def record_lost_batch(self) -> None:
        """Count a batch that was aborted."""
        self._lost_batches.inc()

    def record_scan(self, scan_output: ScanOutput, encoded_count: int) -> None:
        """Count the posts and candidates of `scan_output`, and `encoded_count` encoder inputs."""
        self._posts.inc(len(scan_output.results))
        self._candidates.inc(scan_output.candidate_count)
        self._encoded.inc(encoded_count)

    def record_delivery(self, published_results: Iterable[Result], dead_letter_count: int) -> None:
        """Count the flags and retractions in `published_results`, and `dead_letter_count`."""
        self._dead_letters.inc(dead_letter_count)
        for result in published_results:
            self._retractions.inc(not result.flags)
            for flag in result.flags:
                self._flags.labels(flag.category).inc()
                self._meanings.labels(flag.category, flag.meaning or _UNKNOWN_MEANING_LABEL).inc()
                self._sources.labels(self._source_label(result.source)).inc()
                self._scores.labels(flag.category).observe(flag.score)

    def record_batch(self, records: Sequence[ConsumerRecord], duration_seconds: float) -> None:
        """Observe the size and `duration_seconds` of a batch, and the latency of its `records`."""
        self._batch_size.observe(len(records))
        self._batch_duration.observe(duration_seconds)
        now = time.time()
        for record in records:
            if record.timestamp > 0:
                self._latency.observe(max(0, now - record.timestamp / 1000))

    def set_lag(self, lag: Mapping[int, int]) -> None:
        """Export `lag` by partition index, and remove the series of other partitions."""
        for partition in self._lag_partitions - lag.keys():
            self._lag.remove(partition)
        for partition, record_count in lag.items():
            self._lag.labels(partition).set(record_count)
        self._lag_partitions = set(lag)

    def _set_info(self, detector: Detector) -> None:
        model, lexicon = detector.model_version, detector.lexicon.fingerprint
        self._info.info({"model": model, "lexicon": lexicon, "device": detector.device})
