"""Request a graceful shutdown on SIGTERM and SIGINT."""

import signal
from threading import Event, Thread

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def install_stop_handlers() -> Event:
    """Install handlers for `STOP_SIGNALS`, and return the event that they set."""
    stop_event = Event()
    for signal_number in STOP_SIGNALS:
        # A handler runs in the main thread, which may already hold the event's lock.
        signal.signal(signal_number, lambda *_: Thread(target=stop_event.set).start())
    return stop_event
