from threading import Event

import pytest

from codeword_streams.retry import Service
from codeword_streams.worker.status import WorkerStatus

KAFKA = Service("Kafka", "kafka:9092", OSError)
REDIS = Service("Redis", "redis:6379", OSError)


@pytest.mark.parametrize(
    ("attempts", "expected_service"),
    [
        ([], None),
        ([(KAFKA, True)], None),
        ([(KAFKA, False)], KAFKA),
        ([(KAFKA, False), (KAFKA, True)], None),
        ([(KAFKA, False), (REDIS, False)], REDIS),
    ],
)
def test_worker_status_is_blocked_by_last_failed_attempt(attempts, expected_service):
    status = WorkerStatus(Event())
    for service, succeeded in attempts:
        status.record_attempt(service, succeeded)
    assert status.blocking_service is expected_service
    assert status.is_ready == (expected_service is None)


@pytest.mark.parametrize("succeeded", [True, False])
def test_worker_status_counts_any_attempt_as_progress(succeeded):
    status = WorkerStatus(Event(), last_progress_timestamp=0)
    status.record_attempt(KAFKA, succeeded)
    assert status.last_progress_timestamp > 0


def test_worker_status_is_unready_during_shutdown():
    status = WorkerStatus(Event())
    status.stop_event.set()
    assert not status.is_ready
