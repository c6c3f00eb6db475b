"""Create virtual environments from the lock files with uv, and update those files."""

import os
import subprocess
import sys
from pathlib import Path
from shutil import which

from scripts import CACHE_DIRECTORY, ROOT, acquire_install_lock

PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
BASE_LOCK = ROOT / "requirements" / "base.txt"
GPU_LOCK = ROOT / "requirements" / "gpu.txt"
TRENDS_LOCK = ROOT / "requirements" / "trends.txt"
DEV_LOCK = ROOT / "requirements" / "dev.txt"
GPU_HOST_PYTHON = "3.12"
GPU_HOST_LOCK = ROOT / "requirements" / "gpu-host.txt"


def find_uv() -> str:
    """Return the path of uv, installing it in the cache directory if it is not on `PATH`."""
    return which("uv") or which("uv", path=CACHE_DIRECTORY / "uv" / "bin") or _install_uv()


def run_uv(*arguments: str | Path) -> None:
    """Run uv with `arguments` in the repository root, and raise if it fails."""
    subprocess.run([find_uv(), "--quiet", *arguments], cwd=ROOT, check=True)


def _install_uv() -> str:
    directory = CACHE_DIRECTORY / "uv"
    subprocess.run([sys.executable, "-m", "venv", "--clear", directory], check=True)
    subprocess.run([directory / "bin" / "pip", "install", "--quiet", "uv"], check=True)
    return str(directory / "bin" / "uv")


def prepare_environment(directory: Path, lock_path: Path) -> Path:
    """Install `lock_path` and this checkout into `directory`, and return its `bin` directory."""
    with acquire_install_lock(directory.name):
        if not (directory / "bin" / "python").exists():
            print(f"Installing into {os.path.relpath(directory)} ...", file=sys.stderr)
            run_uv("venv", "--clear", "--python", PYTHON_VERSION, directory)
        install_arguments: list[str | Path] = ["pip", "install", "--python", directory]
        run_uv(*install_arguments, "--require-hashes", "--requirements", lock_path)
        run_uv(*install_arguments, "--no-deps", "--editable", ROOT)
    return directory / "bin"


def update_lock_files() -> None:
    """Pin the latest release of every library in each lock file."""
    # The extras are resolved separately: transformers caps tokenizers, and Faust caps click.
    _compile_lock_file(BASE_LOCK)
    _compile_lock_file(GPU_LOCK, "--extra", "gpu")
    _compile_lock_file(TRENDS_LOCK, "--extra", "trends")
    _compile_lock_file(DEV_LOCK, "--extra", "train", "--group", "dev")
    _compile_lock_file(
        GPU_HOST_LOCK, source="requirements/gpu-host.in", python_version=GPU_HOST_PYTHON
    )


def _compile_lock_file(
    lock_path: Path,
    *extra_options: str,
    source: str = "pyproject.toml",
    python_version: str = PYTHON_VERSION,
) -> None:
    options = ["--python-version", python_version, "--upgrade", "--universal"]
    options += ["--generate-hashes", "--no-header", *extra_options]
    run_uv("pip", "compile", source, *options, "--output-file", lock_path)
