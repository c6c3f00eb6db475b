"""Aggregate the metrics of consumer processes, so that a worker has one metrics address."""

import time
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread

from prometheus_client import Metric, ProcessCollector
from prometheus_client.registry import Collector

_REPORT_INTERVAL_SECONDS = 1


@dataclass(frozen=True)
class MetricsReporter:
    """A consumer's end of the pipe. It pushes, so that a hung consumer cannot block a scrape."""

    pipe: Connection[list[Metric], None]

    def start(self, collector: Collector) -> None:
        """Start a daemon thread that periodically sends the metrics of `collector`."""
        Thread(target=self._send_metrics, args=[collector], daemon=True).start()

    def _send_metrics(self, collector: Collector) -> None:
        with suppress(OSError):
            while True:
                self.pipe.send(list(collector.collect()))
                time.sleep(_REPORT_INTERVAL_SECONDS)


class MetricsAggregator(Collector):
    """A collector of this process's metrics and the latest report of each consumer."""

    def __init__(self) -> None:
        self._process_collector = ProcessCollector(registry=None)
        self._families_by_consumer: dict[str, list[Metric]] = {}

    def create_reporter(self, consumer_label: str) -> MetricsReporter:
        """Return a picklable reporter whose samples get the label `consumer=<consumer_label>`."""
        receiver, sender = Pipe(duplex=False)
        Thread(target=self._receive_metrics, args=(consumer_label, receiver), daemon=True).start()
        return MetricsReporter(sender)

    def collect(self) -> Iterable[Metric]:
        """Return the metric families of all processes, merged by name."""
        merged = {family.name: family for family in self._process_collector.collect()}
        for consumer_label, families in self._families_by_consumer.copy().items():
            for family in families:
                if family.name not in merged:
                    merged[family.name] = copy(family)
                    merged[family.name].samples = []
                merged[family.name].samples += [
                    sample._replace(labels=sample.labels | {"consumer": consumer_label})
                    for sample in family.samples
                ]
        return merged.values()

    def _receive_metrics(self, consumer_label: str, pipe: Connection[None, list[Metric]]) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._families_by_consumer[consumer_label] = pipe.recv()
