"""Derive the liveness and readiness probes from the metrics that Prometheus scrapes."""

import time
from collections import defaultdict
from collections.abc import Iterable

from prometheus_client import Metric

from codeword_streams.config import WorkerConfig

PROBE_PATHS = _LIVENESS_PATH, _READINESS_PATH = "/healthz", "/readyz"


def check_probes(families: Iterable[Metric], config: WorkerConfig) -> dict[str, str | None]:
    """Map each probe's path to its failure message, or to None if it passes.

    `families` has one sample for each consumer. Every consumer in `config` must be ready.
    """
    values = defaultdict(list)
    for family in families:
        for sample in family.samples:
            values[sample.name].append(sample.value)
    now = time.time()
    stall_seconds = now - min(values["codeword_last_progress_timestamp_seconds"], default=now)
    is_stalled = stall_seconds > config.stall_timeout_seconds
    liveness_error = f"no progress for {stall_seconds:.0f} s" if is_stalled else None
    is_ready = sum(values["codeword_ready"]) == (config.consumer_count or 1)
    readiness_error = None if is_ready else "starting, stopping, or waiting for Kafka or Redis"
    return {_LIVENESS_PATH: liveness_error, _READINESS_PATH: liveness_error or readiness_error}
