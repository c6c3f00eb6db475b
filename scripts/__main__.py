"""Run a development task.

usage: python3 -m scripts TASK [ARGUMENTS]

demo       scan the bundled sample posts
test       run every test, against a real Kafka and Redis; arguments are passed to pytest
services   run Kafka on 127.0.0.1:9092 and Redis on 127.0.0.1:6379 until Ctrl-C
benchmark  compare Codeword's performance with its baselines; see --help
prove      inject faults into running workers, and verify every result; see --help
lint       run ruff, mypy and import-linter
lock       update the lock files to the latest releases
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from scripts import CACHE_DIRECTORY, ROOT, TaskError
from scripts.environments import BASE_LOCK, DEV_LOCK, prepare_environment, update_lock_files
from scripts.services import create_kafka_server, create_redis_server

_LINT_COMMANDS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy", "--strict"],
    ["lint-imports", "--no-logo"],
]


def _prepare_base_environment() -> Path:
    return prepare_environment(CACHE_DIRECTORY / "base", BASE_LOCK)


def _prepare_dev_environment() -> Path:
    return prepare_environment(ROOT / ".venv", DEV_LOCK)


def exec_program(program: Path, *arguments: str) -> NoReturn:
    """Replace this process with `program` and `arguments`, with its directory first on `PATH`."""
    os.environ["PATH"] = os.pathsep.join([str(program.parent), os.environ["PATH"]])
    os.execv(program, [str(program), *arguments])


def run_linters() -> NoReturn:
    """Run every linter, and exit with the highest of their exit codes."""
    bin_directory = _prepare_dev_environment()
    exit_codes = [
        subprocess.call([bin_directory / name, *arguments], cwd=ROOT)
        for name, *arguments in _LINT_COMMANDS
    ]
    sys.exit(max(exit_codes))


def run_services() -> None:
    """Run Kafka and Redis on their default ports, with temporary data, until interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        TemporaryDirectory() as redis_directory,
        TemporaryDirectory() as kafka_directory,
        create_redis_server(Path(redis_directory), 6379) as redis,
        create_kafka_server(Path(kafka_directory), 9092) as kafka,
    ):
        print(f"Kafka is listening on {kafka.address}, and Redis on {redis.address}.")
        print("Press Ctrl-C to stop them and delete their data.", flush=True)
        while kafka.is_running and redis.is_running:
            time.sleep(1)
        raise TaskError(f"{redis.name if kafka.is_running else kafka.name} exited unexpectedly")


def main() -> None:
    """Run the task that the command line names, or exit with the usage message."""
    match sys.argv[1:]:
        case ["demo", *arguments]:
            exec_program(_prepare_base_environment() / "codeword", "demo", *arguments)
        case ["test", *arguments]:
            exec_program(_prepare_dev_environment() / "pytest", *arguments)
        case ["benchmark", *arguments]:
            exec_program(_prepare_base_environment() / "python", "-m", "benchmarks", *arguments)
        case ["prove", *arguments]:
            exec_program(
                _prepare_base_environment() / "python", "-m", "fault_injection", *arguments
            )
        case ["services"]:
            run_services()
        case ["lint"]:
            run_linters()
        case ["lock"]:
            update_lock_files()
        case _:
            sys.exit(__doc__)


try:
    main()
except (TaskError, subprocess.CalledProcessError) as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit(130)
