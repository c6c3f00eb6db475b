"""GPU hosts run Python 3.12, which evaluates annotations at import. A linter cannot check that."""

import os
import subprocess

import pytest

from scripts import ROOT
from scripts.environments import GPU_HOST_LOCK, GPU_HOST_PYTHON, run_uv
from scripts.executables import find_executable
from tests.support.polling import TIMEOUT_SECONDS

LIBRARY_ROOT = ROOT / "model"
# This script runs on its own interpreter, and is never imported.
STANDALONE_SCRIPT = "train_word2vec"


@pytest.mark.integration
def test_library_and_gpu_benchmark_import_on_gpu_host_python(tmp_path):
    run_uv(
        "venv", "--no-project", "--python", find_executable(f"python{GPU_HOST_PYTHON}"), tmp_path
    )
    install_options = ["--no-config", "--require-hashes", "--requirements", GPU_HOST_LOCK]
    run_uv("pip", "install", "--python", tmp_path, *install_options)
    module_names = [
        ".".join(path.relative_to(LIBRARY_ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in LIBRARY_ROOT.rglob("*.py")
        if path.stem != STANDALONE_SCRIPT
    ]
    module_names += ["benchmarks.gpu", "benchmarks.baselines.gpu_transformers"]
    program = f"import platform, {', '.join(module_names)}; print(platform.python_version())"

    output = subprocess.check_output(
        [tmp_path / "bin" / "python", "-c", program],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(LIBRARY_ROOT)},
        text=True,
        timeout=3 * TIMEOUT_SECONDS,
    )

    assert output.startswith(f"{GPU_HOST_PYTHON}.")
