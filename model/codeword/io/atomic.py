"""Write files and directories so that an interrupted run leaves no partial output."""

import shutil
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from codeword.errors import InputError


class StagingPaths(NamedTuple):
    """The directories in which a resumable run works."""

    staging_directory: Path
    checkpoint_directory: Path


@contextmanager
def write_atomically(path: Path) -> Generator[Path]:
    """Yield `<path>.partial`, and rename it to `path` if the block succeeds.

    The caller creates a file or a directory at the yielded path. After a failure it is left there.
    """
    path = path.resolve()
    partial_path = path.with_name(f"{path.name}.partial")
    yield partial_path
    partial_path.replace(path)


@contextmanager
def open_staging_directory(output_directory: Path, run_hash: str) -> Generator[StagingPaths]:
    """Yield `<output_directory>.partial` and its checkpoint directory for `run_hash`.

    On success, delete the checkpoints and rename the staging directory to `output_directory`.
    """
    with write_atomically(output_directory) as staging_directory:
        checkpoint_directory = staging_directory / f"checkpoints-{run_hash}"
        checkpoint_directory.mkdir(parents=True, exist_ok=True)
        yield StagingPaths(staging_directory, checkpoint_directory)
        for directory in staging_directory.glob("checkpoints-*"):
            shutil.rmtree(directory)


def validate_output_directory(output_directory: Path) -> None:
    """Raise `InputError` unless `output_directory` is absent or empty."""
    if output_directory.exists() and (
        not output_directory.is_dir() or any(output_directory.iterdir())
    ):
        raise InputError(
            f"output directory {output_directory} already exists and is not an empty directory"
        )
