"""The state of one consumer that its metrics and health probes report."""

import time
from dataclasses import dataclass, field
from threading import Event

from codeword_streams.retry import Service


@dataclass
class WorkerStatus:
    """The heartbeat of the consumer loop, and the service that blocks it, if any."""

    stop_event: Event
    blocking_service: Service | None = None
    last_progress_timestamp: float = field(default_factory=time.time)
    """The time of the last attempt. Retries count as progress, since a restart would not help."""

    @property
    def is_ready(self) -> bool:
        """Whether the consumer is neither blocked nor shutting down."""
        return not (self.blocking_service or self.stop_event.is_set())

    def record_attempt(self, service: Service, succeeded: bool) -> None:
        """Update the heartbeat, and mark `service` as blocking unless the attempt `succeeded`."""
        self.last_progress_timestamp = time.time()
        self.blocking_service = None if succeeded else service
