"""The progress callback of long-running operations."""

from collections.abc import Callable

type ProgressCallback = Callable[[str, int, int | None], None]
"""Called with the stage name, the completed count and the total count (None if unknown)."""


def ignore_progress(stage: str, completed_count: int, total_count: int | None) -> None:
    """Discard a progress update. This is the no-op `ProgressCallback`."""
