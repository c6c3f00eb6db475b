"""Wait for a condition, with a timeout."""

import time

# This only guards against a hang: no test measures speed.
TIMEOUT_SECONDS = 120
_POLL_INTERVAL_SECONDS = 0.05


def wait_until(condition):
    """Poll `condition` until it returns a truthy value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, (
            f"condition is still {value!r} after {TIMEOUT_SECONDS} s"
        )
        time.sleep(_POLL_INTERVAL_SECONDS)
    return value
