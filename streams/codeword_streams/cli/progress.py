"""Show a progress bar on standard error."""

import sys
from collections.abc import Generator
from contextlib import contextmanager

from codeword import InputError, ProgressCallback, ignore_progress
from codeword_streams.observability.logging import configure_logging
from codeword_streams.sanitization import sanitize_text


@contextmanager
def show_progress(enabled: bool = True) -> Generator[ProgressCallback]:
    """Yield a callback that updates a progress bar if `enabled` and stderr is a terminal."""
    if not (enabled and sys.stderr.isatty()):
        yield ignore_progress
        return
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,}"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def update_progress(stage: str, completed: int, total: int | None) -> None:
        stage = sanitize_text(stage)
        if display.tasks and display.tasks[0].description != stage:
            display.remove_task(display.task_ids[0])
        if not display.tasks:
            display.add_task(stage, total=total)
        display.update(display.task_ids[0], completed=completed, total=total)

    with display:
        yield update_progress


@contextmanager
def show_training_progress() -> Generator[ProgressCallback]:
    """Configure logging, and yield a progress callback for a command that needs the `train` extra.

    Import the training modules inside the block: a missing module becomes an `InputError`.
    """
    configure_logging()
    with show_progress() as on_progress:
        on_progress("Loading torch", 0, None)
        try:
            yield on_progress
        except ModuleNotFoundError as error:
            raise InputError(
                f"training requires the module {error.name}; "
                "install Codeword with its 'train' extra"
            ) from error
