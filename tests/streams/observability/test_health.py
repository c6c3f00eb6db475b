from types import SimpleNamespace

import pytest
from prometheus_client.core import GaugeMetricFamily

from codeword_streams.config import WorkerConfig
from codeword_streams.observability import health

NOW = 1_000_000
UNREADY = "starting, stopping, or waiting for Kafka or Redis"
STALLED = "no progress for 121 s"


@pytest.mark.parametrize(
    ("consumer_count", "consumer_states", "liveness_error", "readiness_error"),
    [
        pytest.param(None, [(0, True)], None, None, id="healthy"),
        pytest.param(None, [(120, True)], None, None, id="at stall timeout"),
        pytest.param(None, [(121, True)], STALLED, STALLED, id="stalled"),
        pytest.param(None, [(0, False)], None, UNREADY, id="blocked"),
        pytest.param(None, [(121, False)], STALLED, STALLED, id="stalled and blocked"),
        pytest.param(2, [], None, UNREADY, id="no consumer reported"),
        pytest.param(2, [(0, True)], None, UNREADY, id="one consumer reported"),
        pytest.param(2, [(0, True), (5, True)], None, None, id="all consumers healthy"),
        pytest.param(2, [(0, True), (0, False)], None, UNREADY, id="one consumer blocked"),
        pytest.param(2, [(0, True), (121, True)], STALLED, STALLED, id="one consumer stalled"),
    ],
)
def test_check_probes_reports_worst_consumer(
    monkeypatch, consumer_count, consumer_states, liveness_error, readiness_error
):
    monkeypatch.setattr(health, "time", SimpleNamespace(time=lambda: NOW))
    families = []
    for stall_seconds, is_ready in consumer_states:
        families += [
            GaugeMetricFamily("codeword_last_progress_timestamp_seconds", "", NOW - stall_seconds),
            GaugeMetricFamily("codeword_ready", "", is_ready),
        ]
    config = WorkerConfig(consumer_count=consumer_count, stall_timeout_seconds=120)
    expected = {"/healthz": liveness_error, "/readyz": readiness_error}
    assert health.check_probes(families, config) == expected
