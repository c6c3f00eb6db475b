"""Print status and error messages on standard error."""

import sys

from codeword_streams.sanitization import sanitize_text


def print_stderr(message: str) -> None:
    """Print `message` on standard error, with its control characters sanitized."""
    print(sanitize_text(message), file=sys.stderr)
