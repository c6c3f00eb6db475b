"""Reload the detector when a lexicon, allow list or config file changes.

The files are polled with `stat`, which follows a symlink swap or a rename over the file, and works
on bind mounts and network file systems. No single inotify watch covers all of those.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import structlog

from codeword import Detector, InputError

log = structlog.get_logger()

_POLL_INTERVAL_SECONDS = 1


class DetectorSource(Protocol):
    """The files that configure a detector, and the means to read them again."""

    @property
    def files(self) -> list[Path]:
        """The paths to watch."""

    def reload(self, detector: Detector) -> Detector:
        """Return a copy of `detector` that uses the current contents of `files`."""


class _FileState(NamedTuple):
    size: int = 0
    ends_with_newline: bool = False
    inode_and_mtime: tuple[int, ...] = ()
    """Empty if the file is missing or unreadable."""


class DetectorReloader:
    """A poller of a `DetectorSource`. Create it before the first load, so no change is missed."""

    def __init__(self, source: DetectorSource) -> None:
        self._source = source
        # A pipe cannot be read twice, so one pipe disables reloading.
        self._paths = source.files if all(path.is_file() for path in source.files) else []
        self._loaded_states = self._attempted_states = self._polled_states = self._read_states()
        self._last_poll_time = 0.0

    def reload_if_changed(
        self, detector: Detector, on_reload: Callable[[Detector | None], None] = lambda _: None
    ) -> Detector:
        """Return a new detector if the files changed and are valid, otherwise `detector`.

        `on_reload` receives the new detector, or None if the changed files are invalid.
        """
        if time.monotonic() - self._last_poll_time < _POLL_INTERVAL_SECONDS:
            return detector
        previous_states, self._polled_states = self._polled_states, self._read_states()
        self._last_poll_time = time.monotonic()
        # A file that changed since the previous poll may still be open for writing.
        if self._polled_states == self._attempted_states or self._polled_states != previous_states:
            return detector
        self._attempted_states = self._polled_states
        try:
            self._reject_truncated_files()
            new_detector = self._source.reload(detector)
        except InputError as error:
            log.error("reload failed", cause=str(error), in_use="the last valid configuration")
            on_reload(None)
            return detector
        if self._read_states() != self._attempted_states:
            return detector
        self._loaded_states = self._attempted_states
        log.info(
            "reloaded", lexicon=new_detector.lexicon.fingerprint, thresholds=new_detector.thresholds
        )
        on_reload(new_detector)
        return new_detector

    def _reject_truncated_files(self) -> None:
        """Raise if a file shrank and lost its final newline. A partial row can still parse."""
        states = zip(self._paths, self._loaded_states, self._attempted_states, strict=True)
        for path, old, new in states:
            has_shrunk = new.inode_and_mtime and new.size < old.size
            if has_shrunk and old.ends_with_newline and not new.ends_with_newline:
                raise InputError(
                    f"{path} appears truncated: it shrank from {old.size} to {new.size} bytes; "
                    "if it is complete, end it with a newline"
                )

    def _read_states(self) -> list[_FileState]:
        return list(map(_read_file_state, self._paths))


def _read_file_state(path: Path) -> _FileState:
    try:
        status = path.stat()
        with path.open("rb") as file:
            file.seek(max(0, status.st_size - 1))
            ends_with_newline = file.read(1) == b"\n" and path.suffix != ".gz"
    except OSError:
        return _FileState()
    return _FileState(status.st_size, ends_with_newline, (status.st_ino, status.st_mtime_ns))
