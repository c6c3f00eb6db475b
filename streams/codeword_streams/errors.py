"""Service errors, and the exit codes of the command line."""

from enum import IntEnum

from codeword import CodewordError


class ServiceError(CodewordError):
    """Kafka or Redis is unreachable, or rejected a request."""


class BatchLostError(ServiceError):
    """The current batch cannot be committed, and must be consumed again."""


class ExitCode(IntEnum):
    """The nonzero exit codes of every command."""

    REJECTED_ROWS = 1
    BAD_INPUT = 2
    SERVICE_FAILED = 3
