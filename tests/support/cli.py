"""Run `codeword` in a subprocess, and encode and decode its JSON Lines."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.polling import TIMEOUT_SECONDS

CLI_PATH = Path(sys.executable).with_name("codeword")


def run_cli(*arguments, stdin="", env=None, program=CLI_PATH, cwd=None):
    """Run `program` with `arguments`, and `env` added to the environment. Capture its output."""
    return subprocess.run(
        [program, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=TIMEOUT_SECONDS,
    )


def run_cli_in_terminal(*arguments):
    """Run the CLI with `arguments` on a pseudoterminal, and return everything that it writes."""
    master_fd, slave_fd = pty.openpty()
    environment = os.environ | {"COLUMNS": "120", "TERM": "xterm"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave_fd)
    output = b""
    with subprocess.Popen([CLI_PATH, *map(str, arguments)], env=environment, **streams):
        os.close(slave_fd)
        with suppress(OSError):  # Linux raises EIO instead of EOF on a closed pseudoterminal
            while chunk := os.read(master_fd, 65_536):
                output += chunk
    os.close(master_fd)
    return output.decode()


def parse_jsonl(output):
    return [json.loads(line) for line in output.split("\n") if line]


def format_jsonl(*posts):
    return "".join(json.dumps(post) + "\n" for post in posts)


def list_worker_variables():
    """Return the environment variables that `codeword run --help` lists."""
    return set(re.findall(r"CODEWORD_\w+", run_cli("run", "--help").stdout))
