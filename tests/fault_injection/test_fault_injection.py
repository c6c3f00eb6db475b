"""A short fault-injection run, with each fault type once."""

import json
import subprocess
import sys

import pytest

from scripts import ROOT

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def outputs_by_mode():
    """Run both delivery modes concurrently, because they are mostly idle."""
    command = [sys.executable, "-m", "fault_injection", "--posts", "24000", "--faults", "6"]
    processes = {
        exactly_once: subprocess.Popen(
            command + ["--exactly-once"] * exactly_once, cwd=ROOT, stdout=subprocess.PIPE
        )
        for exactly_once in (False, True)
    }
    return {mode: process.communicate()[0] for mode, process in processes.items()}


@pytest.mark.parametrize("exactly_once", [False, True])
def test_faults_cause_no_lost_or_incorrect_results(outputs_by_mode, exactly_once):
    report = json.loads(outputs_by_mode[exactly_once])
    assert (report["lost"], report["incorrect"]) == (0, 0)
    assert min(report["flagged posts"], report["retractions"], report["dead letters"]) > 0
    assert not (exactly_once and report["duplicates"])
