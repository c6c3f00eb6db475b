"""ONNX Runtime must not write its device id or its event queue to the home directory."""

import os
import subprocess
import sys

import pytest

from scripts import ROOT
from tests.support.cli import CLI_PATH
from tests.support.polling import TIMEOUT_SECONDS

BASELINE_DIRECTORY = ROOT / "benchmarks" / "baselines"
LIBRARY_CALL = "from codeword import Detector; Detector.load(device='cpu').scan(['smoked ice'])"
COMMANDS = {
    "command": [CLI_PATH, "demo"],
    "library": [sys.executable, "-c", LIBRARY_CALL],
    "submodule": [sys.executable, "-c", "import codeword.errors, onnxruntime"],
    # The baselines import ONNX Runtime without importing `codeword`.
    "baseline encoder": [sys.executable, BASELINE_DIRECTORY / "minilm_encoder.py"],
    "baseline export": [sys.executable, BASELINE_DIRECTORY / "minilm_export.py"],
}


@pytest.mark.parametrize("interface", COMMANDS)
def test_onnxruntime_writes_nothing_to_home_directory(interface, tmp_path):
    # ONNX Runtime also turns telemetry off when it detects CI, which would hide a regression.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run(
        COMMANDS[interface],
        env=environment | {"HOME": str(tmp_path)},
        capture_output=True,
        check=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert list(tmp_path.rglob("*")) == []
