from types import SimpleNamespace
from unittest.mock import Mock, call

import pytest
import tenacity
from structlog.testing import capture_logs

from codeword_streams.errors import ServiceError
from codeword_streams.retry import RetryPolicy, Service

SERVICE = Service("Redis", "redis:6379", ConnectionError)
ERROR = ConnectionError("refused")


class FakeStopEvent:
    """An event whose `wait` advances a fake clock. It is set after `max_wait_count` waits."""

    def __init__(self):
        self.waits_seconds = []
        self.max_wait_count = 100

    def wait(self, timeout):
        self.waits_seconds.append(timeout)

    def is_set(self):
        return len(self.waits_seconds) >= self.max_wait_count


@pytest.fixture
def stop_event(monkeypatch):
    event = FakeStopEvent()
    clock = SimpleNamespace(monotonic=lambda: sum(event.waits_seconds))
    monkeypatch.setattr(tenacity, "time", clock)
    return event


@pytest.mark.parametrize(
    "expected_waits", [[], [0.25], [0.25, 0.5, 1], [0.25, 0.5, 1, 2, 4, 4, 4]], ids=str
)
def test_retry_policy_backs_off_exponentially_until_success(stop_event, expected_waits):
    function = Mock(side_effect=[ERROR] * len(expected_waits) + ["value"])
    assert RetryPolicy(None, stop_event).call_with_retry(SERVICE, "ping", function) == "value"
    assert stop_event.waits_seconds == expected_waits


@pytest.mark.parametrize(("timeout_seconds", "attempt_count"), [(0, 1), (0.25, 2), (1, 4), (10, 7)])
def test_retry_policy_raises_after_timeout(stop_event, timeout_seconds, attempt_count):
    function = Mock(side_effect=ERROR)
    with pytest.raises(ServiceError) as raised:
        RetryPolicy(timeout_seconds, stop_event).call_with_retry(SERVICE, "ping", function)
    assert str(raised.value) == "Redis at redis:6379: cannot ping: refused"
    assert raised.value.__cause__ is ERROR
    assert function.call_count == attempt_count


@pytest.mark.parametrize("wait_count", [0, 1, 3])
def test_retry_policy_makes_one_last_attempt_after_stop_event(stop_event, wait_count):
    stop_event.max_wait_count = wait_count
    function = Mock(side_effect=ERROR)
    with pytest.raises(ServiceError):
        RetryPolicy(None, stop_event).call_with_retry(SERVICE, "ping", function)
    assert function.call_count == wait_count + 1


def test_retry_policy_returns_result_after_stop_event(stop_event):
    stop_event.max_wait_count = 0
    assert RetryPolicy(None, stop_event).call_with_retry(SERVICE, "ping", lambda: 1) == 1


@pytest.mark.parametrize("error", [ValueError(), ServiceError("nested"), KeyboardInterrupt()])
def test_retry_policy_propagates_non_retryable_error(stop_event, error):
    function, listener = Mock(side_effect=error), Mock()
    with pytest.raises(type(error)) as raised:
        RetryPolicy(None, stop_event, listener).call_with_retry(SERVICE, "ping", function)
    assert raised.value is error
    assert (function.call_count, stop_event.waits_seconds, listener.mock_calls) == (1, [], [])


@pytest.mark.parametrize("failure_count", [0, 1, 3])
def test_retry_policy_notifies_listener_and_logs_each_retry(stop_event, failure_count):
    function, listener = Mock(side_effect=[ERROR] * failure_count + [None]), Mock()
    with capture_logs() as events:
        RetryPolicy(None, stop_event, listener).call_with_retry(SERVICE, "ping", function)
    expected_calls = [call(SERVICE, False)] * failure_count + [call(SERVICE, True)]
    assert listener.record_attempt.mock_calls == expected_calls
    service = {"service": "Redis at redis:6379"}
    waiting = {"event": "waiting", "log_level": "warning", "task": "ping", "cause": "refused"}
    recovered = {"event": "recovered", "log_level": "info"}
    expected_events = [waiting] * failure_count + [recovered] * bool(failure_count)
    assert events == [event | service for event in expected_events]


def test_retry_policy_without_timeout_keeps_stop_event_and_listener(stop_event):
    listener = Mock()
    policy = RetryPolicy(10, stop_event, listener)
    assert policy.without_timeout() == RetryPolicy(None, stop_event, listener)
