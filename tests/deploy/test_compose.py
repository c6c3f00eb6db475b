import json
import subprocess
from pathlib import Path

import pytest

from scripts import ROOT
from scripts.executables import find_executable
from tests.support.cli import list_worker_variables

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def services():
    command = [find_executable("docker-compose"), "-f", ROOT / "deploy" / "compose.yaml", "config"]
    result = subprocess.run([*command, "--format", "json"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_services_bind_to_loopback_without_passwords(services):
    hosts = [port["host_ip"] for service in services.values() for port in service.get("ports", [])]

    assert hosts == ["127.0.0.1"] * 4
    assert "PASSWORD" not in json.dumps(services)


def test_bind_mounts_and_build_target_exist(services):
    mounts = [mount for service in services.values() for mount in service.get("volumes", [])]
    build = services["worker"]["build"]

    assert all(Path(mount["source"]).is_dir() for mount in mounts if mount["type"] == "bind")
    assert f" AS {build['target']}\n" in Path(build["context"], build["dockerfile"]).read_text()


def test_worker_environment_contains_only_known_variables(services):
    assert services["worker"]["environment"].keys() <= list_worker_variables()
