"""Development tasks for a checkout. They depend only on Python's standard library."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE_DIRECTORY = ROOT / ".cache"


class TaskError(Exception):
    """A task failed, for example because an executable is missing or a service did not start."""


@contextmanager
def acquire_install_lock(name: str) -> Iterator[None]:
    """Hold the exclusive file lock `name`, so that parallel tests do not install concurrently."""
    CACHE_DIRECTORY.mkdir(exist_ok=True)
    with (CACHE_DIRECTORY / f"{name}.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        yield
