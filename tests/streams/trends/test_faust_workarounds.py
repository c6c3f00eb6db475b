"""Fail when Faust changes the undocumented behavior that `faust_workarounds` depends on."""

import json
import subprocess
from pathlib import Path

import pytest

from scripts import CACHE_DIRECTORY
from scripts.environments import TRENDS_LOCK, prepare_environment
from tests.support.polling import TIMEOUT_SECONDS

pytestmark = pytest.mark.integration

PROBES_PATH = Path(__file__).with_name("faust_probes.py")


@pytest.fixture(scope="module")
def run_probe(tmp_path_factory):
    """Run a probe in the `trends` environment, since Faust conflicts with transformers."""
    python = prepare_environment(CACHE_DIRECTORY / "trends", TRENDS_LOCK) / "python"
    working_directory = tmp_path_factory.mktemp("faust")

    def run_probe(name):
        completed_process = subprocess.run(
            [python, PROBES_PATH, name],
            capture_output=True,
            text=True,
            cwd=working_directory,
            timeout=TIMEOUT_SECONDS,
        )
        assert completed_process.returncode == 0, completed_process.stderr
        return json.loads(completed_process.stdout)

    return run_probe


def test_get_changelog_topic_name_matches_faust_table(run_probe):
    names = run_probe("changelog_topic_name")

    assert names["actual"] == names["expected"] == "app-table-changelog"


def test_clear_local_store_empties_table_without_writing_tombstones(run_probe):
    assert run_probe("local_store") == {
        "size_before": 1,
        "size_after": 0,
        "changelog_write_count": 0,
    }


def test_get_crash_reason_returns_error_of_child_service(run_probe):
    assert run_probe("crash_reason") == {
        "before": "None",
        "after": "RuntimeError('recovery failed')",
    }


def test_iterate_unacked_batches_yields_events_that_require_explicit_ack(run_probe):
    assert run_probe("unacked_batches") == {
        "max_batch_size": 2,
        "offsets": [0, 1, 2],
        "acked_before": [False] * 3,
        "acked_after": [True] * 3,
    }
