"""Cache the results of completed runs, so that an interrupted experiment can resume."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from codeword.inference.backends.base import Device
from codeword.io.atomic import write_atomically
from codeword.io.hashing import hash_files
from codeword.progress import ProgressCallback
from codeword.training.trainer import RunContext

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ResultCache:
    """Stores one JSON file per completed run in `directory`, and the checkpoints of the others."""

    directory: Path
    device: Device
    progress: ProgressCallback

    def get_path(self, name: str, dependencies: object) -> Path:
        """Return the path of the entry `name`, and create its parent directory.

        The `repr` of `dependencies` must change with every input that affects the entry.
        """
        self.directory.mkdir(parents=True, exist_ok=True)
        return self.directory / f"{name}-{hash_files([], repr(dependencies))}"

    def get_or_compute[T](
        self,
        name: str,
        dependencies: object,
        result_type: type[T],
        compute: Callable[[RunContext], T],
    ) -> T:
        """Return the `result_type` stored for `name` and `dependencies`, or `compute` it first."""
        checkpoint_directory = self.get_path(name, dependencies)
        result_path = checkpoint_directory.with_name(f"{checkpoint_directory.name}.json")
        if not result_path.exists():
            log.info("Running %s", name)
            checkpoint_directory.mkdir(exist_ok=True)
            result = compute(self.create_run_context(name, checkpoint_directory))
            with write_atomically(result_path) as partial_path:
                partial_path.write_bytes(msgspec.json.encode(result))
            shutil.rmtree(checkpoint_directory)
        return msgspec.json.decode(result_path.read_bytes(), type=result_type)

    def create_run_context(self, name: str, checkpoint_directory: Path) -> RunContext:
        """Return a context with `checkpoint_directory` that prefixes its progress with `name`."""

        def report_progress(stage: str, completed_count: int, total: int | None) -> None:
            self.progress(f"{name}: {stage}", completed_count, total)

        return RunContext(self.device, report_progress, checkpoint_directory)
