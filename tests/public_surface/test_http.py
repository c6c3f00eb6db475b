"""HTTP routes and schemas, and the verdict file that the server writes."""

import json

import httpx
import pytest

from tests.support.cli import CLI_PATH
from tests.support.kafka_harness import BackgroundProcess
from tests.support.polling import TIMEOUT_SECONDS

pytestmark = pytest.mark.slow

TEXT = "smoked ice all night and I still can't sleep"


def remove_prose(node, parent_key=None):
    """Remove descriptions, summaries and titles from an OpenAPI `node`, but no property names."""
    if isinstance(node, list):
        return [remove_prose(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: remove_prose(value, key)
        for key, value in node.items()
        if parent_key == "properties" or key not in {"description", "summary", "title"}
    }


@pytest.fixture(scope="module")
def verdict_path(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "verdicts.jsonl"


@pytest.fixture(scope="module")
def client(verdict_path, closed_address):
    options = ["--port", 0, "--device=cpu", "--redis", closed_address, "--verdicts", verdict_path]
    server = BackgroundProcess([CLI_PATH, "serve", *options], verdict_path.with_name("server.log"))
    try:
        base_url = f"http://127.0.0.1:{server.port}"
        with httpx.Client(base_url=base_url, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
            yield client
    finally:
        server.stop()


def test_openapi_keeps_routes_and_schemas(client, assert_snapshot):
    document = remove_prose(client.get("/openapi.json").json())
    assert_snapshot("paths", document["paths"])
    assert_snapshot("components", document["components"])


def test_routes_keep_status_codes_and_content_types(client, assert_snapshot):
    paths = ["/healthz", "/docs", "/review", "/flags", "/flags?limit=0", "/flags/post", "/scan"]
    responses = {path: client.get(path) for path in paths}
    assert_snapshot(
        "GET responses",
        {path: [r.status_code, r.headers["content-type"]] for path, r in responses.items()},
    )
    assert all(list(r.json()) == ["detail"] for r in responses.values() if r.is_error)


def test_scan_routes_keep_response_keys(client, assert_keys):
    batch = client.post("/scan/batch?all=true", json={"posts": [{"text": TEXT}, {"text": 5}]})
    assert_keys("POST /scan/batch", batch.json())
    result = client.post("/scan?all=true", json={"text": TEXT}).json()
    assert result == batch.json()["results"][0]
    assert result["id"] == "request:1"


def test_verdict_file_keeps_keys(client, verdict_path):
    verdict = {"text": TEXT, "start": 7, "end": 10, "term": "ice", "coded": True, "unseen": True}
    verdict |= {"category": "drug", "meaning": "methamphetamine", "post": "1", "source": "forum"}
    # The route is private, but it is the only writer of the public file.
    client.post("/review/verdicts", json=verdict).raise_for_status()
    assert json.loads(verdict_path.read_text()) == verdict | {"overrules": True}
