"""Build the commands under test, and run them pinned to one CPU core."""

import os
import subprocess
import sys
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from codeword import get_lexicon_path
from scripts import CACHE_DIRECTORY, ROOT, TaskError
from scripts.environments import find_uv

type Command = Sequence[str | Path]

AVAILABLE_CORES = sorted(os.sched_getaffinity(0))
BENCHMARK_CORE = AVAILABLE_CORES[-1]
CLI_PATH = Path(sys.executable).with_name("codeword")
WORKER_COMMAND: Command = [CLI_PATH, "run", "--device", "cpu", "--metrics-port", "0"]


def prepare_baseline(script_name: str) -> Command:
    """Return the worker command for `script_name` in benchmarks/baselines.

    The first call installs the script's libraries in a separate environment, and its model.
    """
    script_path = ROOT / "benchmarks" / "baselines" / script_name
    uv_command: Command = [find_uv(), "run", "--quiet", "--script", script_path]
    command: Command = [*uv_command, "--cache", CACHE_DIRECTORY / "baselines"]
    subprocess.run([*command, "--prepare"], check=True, stdout=sys.stderr)
    return [*command, "--lexicon", get_lexicon_path()]


def pin_to_benchmark_core(command: Command) -> Command:
    """Return `command` with its CPU affinity restricted to `BENCHMARK_CORE`."""
    return ["taskset", "--cpu-list", str(BENCHMARK_CORE), *command]


def exclude_benchmark_core() -> None:
    """Remove `BENCHMARK_CORE` from this process's CPU affinity, which Kafka and Redis inherit."""
    os.sched_setaffinity(0, AVAILABLE_CORES[:-1] or AVAILABLE_CORES)


@contextmanager
def start_pinned_process(command: Command) -> Generator[subprocess.Popen[bytes]]:
    """Run `command` on `BENCHMARK_CORE`, and append the tail of its output to any `TaskError`."""
    with TemporaryFile() as log_file:
        process = subprocess.Popen(pin_to_benchmark_core(command), stdout=log_file, stderr=log_file)
        try:
            yield process
        except TaskError as error:
            log_file.seek(0)
            log_tail = log_file.read()[-2000:].decode(errors="replace")
            raise TaskError(f"{error}\n{log_tail}") from None
        finally:
            process.terminate()
            process.wait()


def read_memory_mb(process: subprocess.Popen[bytes], field: str) -> int:
    """Return `field` of the status of `process`: `VmRSS` for current RSS, or `VmHWM` for peak."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith(field))
