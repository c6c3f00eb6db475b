"""Every use of undocumented Faust behavior. Each has a test that fails if Faust changes it."""

from collections.abc import AsyncIterator
from typing import Any


def get_changelog_topic_name(app_id: str, table_name: str) -> str:
    """Return the name that Faust derives for the changelog of `table_name` in the app `app_id`.

    The topic is created before the app exists, so its name cannot be read from the table.
    """
    return f"{app_id}-{table_name}-changelog"


def clear_local_store(table: Any) -> None:
    """Empty the in-memory store of `table`, and write nothing to its changelog.

    `table.clear()` would write a tombstone for every key.
    """
    table.data.clear()


def get_crash_reason(app: Any) -> BaseException | None:
    """Return the exception that crashed `app` or one of its services, if any.

    Only `faust.Worker` raises it, and that takes over the process's signals, logging and exit.
    """
    crash_reason: BaseException | None = app.crash_reason
    return crash_reason


def iterate_unacked_batches(
    stream: Any, max_records: int, timeout_seconds: float
) -> AsyncIterator[list[Any]]:
    """Iterate over `stream` in batches of up to `max_records` events, which the caller must ack.

    A partial batch is yielded after `timeout_seconds`. `Stream.take` would ack a failed batch.
    `Stream.noack_take` is documented to yield values, but yields events.
    """
    batches: AsyncIterator[list[Any]] = stream.noack_take(max_records, within=timeout_seconds)
    return batches
