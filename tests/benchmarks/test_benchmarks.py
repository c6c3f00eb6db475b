"""Smoke tests of the benchmarks. They make no assertion about performance."""

import subprocess
import sys

import pytest

from scripts import ROOT
from tests.support.cli import parse_jsonl
from tests.support.polling import TIMEOUT_SECONDS
from tests.support.posts import VARIED_TEXTS


def run_benchmark(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    output = subprocess.check_output(command, cwd=ROOT, text=True, timeout=3 * TIMEOUT_SECONDS)
    return {label: value for line in parse_jsonl(output) for label, value in line.items()}


@pytest.mark.slow
def test_gpu_benchmark_runs_on_cpu(write_file):
    posts_path = write_file("posts.txt", "\n".join(VARIED_TEXTS[:20]))
    measurements = run_benchmark("benchmarks.gpu", posts_path, "--device", "cpu", "--processes", 2)
    assert measurements["sentences"] == measurements["agreement with CPU"]["candidates"] >= 20
    assert "from text, Codeword, 2 processes" in measurements


@pytest.mark.integration
def test_memory_suite_tracks_worker_to_end_of_topic(write_file):
    posts_path = write_file("posts.txt", "\n".join(VARIED_TEXTS[:100]))
    measurements = run_benchmark("benchmarks", posts_path, posts_path, "--only", "memory")
    assert measurements["peak RSS (MB)"] > 0
