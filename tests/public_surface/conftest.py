"""Fixtures for the snapshot tests of public names and stored formats.

Set `UPDATE_SNAPSHOTS=1` to rewrite `snapshots/*.json` after an intended change. Never regenerate
`tests/fixtures`: it holds data written by an earlier release, which later ones must read.
"""

import json
import os
import socket
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from codeword_streams.cli.main import app
from scripts.services import create_redis_server, find_free_port

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots")
JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}


def format_json(value, indent=""):
    """Serialize `value` with sorted keys, one key per line and short scalar lists on one line."""
    inner_indent = indent + "  "
    if isinstance(value, dict) and value:
        brackets = "{}"
        items = [f"{json.dumps(k)}: {format_json(value[k], inner_indent)}" for k in sorted(value)]
    elif isinstance(value, list) and len(json.dumps(value)) > 200:
        brackets = "[]"
        items = [format_json(item, inner_indent) for item in value]
    else:
        return json.dumps(value, sort_keys=True)
    body = ",\n".join(inner_indent + item for item in items)
    return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}"


def approximate_floats(value, tolerance):
    if isinstance(value, dict):
        return {key: approximate_floats(item, tolerance) for key, item in value.items()}
    if isinstance(value, list):
        return [approximate_floats(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


@pytest.fixture
def assert_snapshot(request):
    """Return a function that compares `actual` with the entry `name` of the module's snapshots."""
    path = SNAPSHOT_DIRECTORY / f"{request.path.stem.removeprefix('test_')}.json"

    def assert_snapshot(name, actual, tolerance=0):
        __tracebackhide__ = True
        actual = json.loads(json.dumps(actual))
        snapshots = json.loads(path.read_text()) if path.exists() else {}
        if os.environ.get("UPDATE_SNAPSHOTS") == "1":
            snapshots[name] = actual
            path.write_text(format_json(snapshots) + "\n")
        assert name in snapshots, f"{path.name} has no entry {name!r}; set UPDATE_SNAPSHOTS=1"
        assert actual == approximate_floats(snapshots[name], tolerance)

    return assert_snapshot


@pytest.fixture
def assert_keys(assert_snapshot):
    """Return a function that snapshots the key paths and JSON types of `document`.

    `maps` names the objects whose keys are data. Their entries share the path segment `*`.
    """

    def assert_keys(name, document, maps=()):
        __tracebackhide__ = True
        types_by_path = defaultdict(set)

        def collect_types(value, path):
            if isinstance(value, dict):
                is_map = path.rpartition(".")[2] in maps
                for key, item in value.items():
                    collect_types(item, f"{path}.{'*' if is_map else key}")
            elif isinstance(value, list):
                for item in value:
                    collect_types(item, f"{path}[]")
            else:
                types_by_path[path.removeprefix(".")].add(JSON_TYPES[type(value)])

        collect_types(document, "")
        assert_snapshot(name, {path: "|".join(sorted(t)) for path, t in types_by_path.items()})

    return assert_keys


@pytest.fixture(scope="session")
def invoke_cli():
    """Return a function that runs a command in process and returns its standard output.

    The command must succeed. In process, torch is imported once for all commands.
    """

    def invoke_cli(*arguments, **options):
        result = CliRunner().invoke(
            app, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return invoke_cli


@pytest.fixture(scope="session")
def fixture_directory():
    return Path(__file__).parent.parent / "fixtures"


@pytest.fixture(scope="session")
def closed_address():
    """Reserve a loopback address that refuses connections."""
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved_socket.getsockname()[1]}"


@pytest.fixture(scope="module")
def module_harness(kafka, tmp_path_factory):
    """Provide the `kafka_harness` fixture with module scope."""
    from tests.support.kafka_harness import KafkaHarness

    directory = tmp_path_factory.mktemp("kafka_harness")
    with (
        create_redis_server(directory, find_free_port()) as redis,
        closing(KafkaHarness(kafka, redis, directory)) as kafka_harness,
    ):
        yield kafka_harness
