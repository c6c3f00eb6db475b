"""Configure structured logging."""

import sys

from codeword_streams.sanitization import sanitize_text


def configure_logging() -> None:
    """Log to standard error: in console format on a terminal, and otherwise as JSON."""
    import logging

    import structlog

    renderer = (
        structlog.dev.ConsoleRenderer(pad_event_to=0, sort_keys=False)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    # `sys.stderr` is looked up for each event, because a progress bar replaces it.
    structlog.configure(
        [
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper("iso"),
            renderer,
        ],
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )

    class StructlogHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            structlog.get_logger().log(record.levelno, sanitize_text(record.getMessage()))

    # Forward only the library's logger, because the Kafka client's debug logs contain whole posts.
    library_logger = logging.getLogger("codeword")
    library_logger.handlers = [StructlogHandler()]
    library_logger.setLevel(logging.INFO)
