"""Retry operations on Kafka and Redis with exponential backoff."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Protocol, Self

import structlog
import tenacity

from codeword_streams.errors import ServiceError

log = structlog.get_logger()

_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=4)


@dataclass(frozen=True)
class Service:
    """An external service, and the base class of the errors that are retried for it."""

    name: str
    address: str
    """Safe to log: it contains no password."""
    errors: type[Exception]

    def __str__(self) -> str:
        return f"{self.name} at {self.address}"


class RetryListener(Protocol):
    """An observer of the attempts that a `RetryPolicy` makes."""

    def record_attempt(self, service: Service, succeeded: bool) -> None:
        """Record whether one attempt on `service` succeeded."""


@dataclass(frozen=True)
class RetryPolicy:
    """How long to retry a failing operation."""

    timeout_seconds: float | None
    """Maximum time to retry one operation. None retries indefinitely."""
    stop_event: Event = field(default_factory=Event)
    """Set on shutdown. It interrupts the backoff, and the next failure is final."""
    listener: RetryListener | None = None

    def without_timeout(self) -> Self:
        """Return a copy that retries indefinitely, for use once the first connection succeeded."""
        return replace(self, timeout_seconds=None)

    def call_with_retry[T](self, service: Service, operation: str, function: Callable[[], T]) -> T:
        """Call `function`, retrying `service.errors` with exponential backoff.

        `operation` completes "cannot ..." in the error message, and is logged with each retry.

        Raises:
            ServiceError: `timeout_seconds` elapsed, or `stop_event` was set.
        """

        def report_failure(state: tenacity.RetryCallState) -> None:
            cause = state.outcome and state.outcome.exception()
            self._notify_listener(service, succeeded=False)
            log.warning("waiting", service=str(service), task=operation, cause=str(cause))

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(service.errors),
            wait=_BACKOFF,
            stop=self._should_stop,
            sleep=tenacity.sleep_using_event(self.stop_event),
            before_sleep=report_failure,
            reraise=True,
        )
        try:
            result = retrying(function)
        except service.errors as error:
            raise ServiceError(f"{service}: cannot {operation}: {error}") from error
        self._notify_listener(service, succeeded=True)
        if retrying.statistics["attempt_number"] > 1:
            log.info("recovered", service=str(service))
        return result

    def _should_stop(self, state: tenacity.RetryCallState) -> bool:
        elapsed_seconds = state.seconds_since_start or 0
        timed_out = self.timeout_seconds is not None and elapsed_seconds >= self.timeout_seconds
        return timed_out or self.stop_event.is_set()

    def _notify_listener(self, service: Service, succeeded: bool) -> None:
        if self.listener:
            self.listener.record_attempt(service, succeeded)
