import json
import socket
import time
from contextlib import ExitStack, closing

import httpx
import pytest
from jsonschema import validate

from codeword import SAMPLE_POSTS_PATH
from codeword_streams.api.limits import MAX_BODY_BYTES
from scripts.services import find_free_port
from tests.support.cli import CLI_PATH, format_jsonl, parse_jsonl, run_cli
from tests.support.kafka_harness import BackgroundProcess
from tests.support.polling import TIMEOUT_SECONDS, wait_until
from tests.support.posts import CODED_TEXT, LITERAL_TEXT, VARIED_TEXTS

SERVE_COMMAND = (CLI_PATH, "serve", "--port", 0, "--device", "cpu")
TOKEN = "a-token-for-this-test"
WEAPON_TEXT = "he pulled a nine out of his waistband and fired twice"


def create_client(server):
    return httpx.Client(
        base_url=f"http://127.0.0.1:{server.port}", timeout=TIMEOUT_SECONDS, trust_env=False
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server whose Redis is unreachable. Its log must not quote a request."""
    command = [*SERVE_COMMAND, "--redis", f"redis://127.0.0.1:{find_free_port()}"]
    server = BackgroundProcess(command, tmp_path_factory.mktemp("serve") / "log")
    yield server
    assert server.stop() == 0
    assert "secret" not in server.log_path.read_text()


@pytest.fixture
def client(server):
    with create_client(server) as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize("include_literal", [False, True])
def test_scan_routes_match_scan_command(client, include_literal):
    posts = [
        *parse_jsonl(SAMPLE_POSTS_PATH.read_text()),
        *({"id": index, "text": text} for index, text in enumerate(VARIED_TEXTS * 2)),
    ]
    options = ["--all"] if include_literal else []
    expected = parse_jsonl(
        run_cli("scan", "--device=cpu", *options, stdin=format_jsonl(*posts)).stdout
    )
    query = {"all": include_literal}

    results = client.post("/scan/batch", json={"posts": posts}, params=query).json()["results"]

    assert len(results) == len(posts)
    assert [result for result in results if include_literal or result["flags"]] == expected
    assert client.post("/scan", json=posts[0], params=query).json() == expected[0]


def test_scan_batch_rejects_only_invalid_posts(client):
    posts = [{"text": 5}, {"text": f"{CODED_TEXT} \ud83d", "id": 2**63 + 1}, "secret"]

    body = client.post("/scan/batch", content=json.dumps({"posts": posts})).json()

    assert [result and result["id"] for result in body["results"]] == [None, str(2**63 + 1), None]
    assert [rejection["index"] for rejection in body["rejected"]] == [0, 2]


@pytest.mark.parametrize(
    ("path", "body", "expected_status", "expected_detail"),
    [
        ("/scan", b"{secret", 422, "not valid JSON"),
        ("/scan", b"\xff", 422, "not UTF-8"),
        ("/scan", b"[" * 100_000, 422, "nesting"),
        ("/scan", b"{}", 422, "no 'text' field"),
        ("/scan/batch", b"{}", 422, "a list named 'posts'"),
        ("/scan", json.dumps({"text": "a" * 2_000_001}), 413, "2,000,000 characters"),
        ("/scan/batch", json.dumps({"posts": [{}] * 10_001}), 413, "10,000 posts, got 10,001"),
        ("/scan", b" " * (MAX_BODY_BYTES + 1), 413, "16,777,216 bytes"),
        ("/scan", [b" " * 2**20] * 17, 413, "16,777,216 bytes"),
    ],
    ids=range(9),
)
def test_scan_routes_reject_invalid_or_oversized_body(
    client, path, body, expected_status, expected_detail
):
    response = client.post(path, content=body)

    assert response.status_code == expected_status
    assert expected_detail in response.json()["detail"]


def test_limiter_sheds_load_and_recovers(server, client):
    headers = f"POST /scan HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MAX_BODY_BYTES}\r\n\r\n"
    incomplete_request = headers.encode() + b" " * (MAX_BODY_BYTES - 10)

    def probe_during_uploads():
        # If the probe arrives before the last bytes of an upload, that upload is rejected instead.
        with ExitStack() as uploads:
            for _ in range(2):
                upload = socket.create_connection(("127.0.0.1", server.port))
                uploads.enter_context(upload).sendall(incomplete_request)
            time.sleep(0.2)
            response = client.post("/scan", json={"text": CODED_TEXT})
        return response.status_code == 503 and response

    assert wait_until(probe_during_uploads).headers["retry-after"] == "1"
    wait_until(lambda: client.post("/scan", json={"text": CODED_TEXT}).status_code == 200)


def test_flag_route_returns_503_when_redis_is_unreachable(client):
    response = client.get("/flags/post", params={"id": "secret"})

    assert response.status_code == 503
    assert "Redis at 127.0.0.1" in response.json()["detail"]


def test_auth_rejects_non_loopback_host_header_without_token(client):
    assert client.get("/flags", headers={"Host": "pages.example"}).status_code == 403


def test_openapi_schemas_match_actual_request_and_response(client):
    document = client.get("/openapi.json").json()
    operation = document["paths"]["/scan/batch"]["post"]
    batch = {"posts": [{"text": CODED_TEXT}, {"deleted": True}]}
    examples = [
        (operation["requestBody"], batch),
        (operation["responses"]["200"], client.post("/scan/batch", json=batch).json()),
    ]

    for body_specification, example in examples:
        schema = body_specification["content"]["application/json"]["schema"]
        validate(example, schema | {"components": document["components"]})
    assert "/openapi.json" in client.get("/docs").text


def test_openapi_operation_ids_are_stable(client):
    paths = client.get("/openapi.json").json()["paths"]

    assert {
        (method, path): operation["operationId"]
        for path, operations in paths.items()
        for method, operation in operations.items()
    } == {
        ("post", "/scan"): "scan_scan_post",
        ("post", "/scan/batch"): "scan_batch_scan_batch_post",
        ("get", "/flags/post"): "flags_of_post_flags_post_get",
        ("get", "/flags"): "latest_flags_flags_get",
        ("get", "/healthz"): "health_healthz_get",
    }


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--host", "0.0.0.0"], ["--host", ""], ["--token", "short"]])
def test_serve_rejects_public_host_without_token_or_short_token(options):
    completed_process = run_cli("serve", "--port", 0, *options)

    assert completed_process.returncode == 2
    assert "token" in completed_process.stderr


@pytest.mark.integration
def test_flag_routes_return_worker_results_to_authenticated_client(
    kafka_harness, redis, write_file
):
    lexicon = write_file("extra.csv", "term,category\nzorp,drug\n")
    options = ["--redis", redis.address, "--token-file", write_file("token", f"{TOKEN}\n")]
    server = kafka_harness.start(*SERVE_COMMAND, *options, "--extra-lexicon", lexicon)
    kafka_harness.create_topics()
    kafka_harness.produce(
        {"id": "a/1", "source": "x:y", "text": CODED_TEXT},
        {"id": 2, "source": "x:y", "text": WEAPON_TEXT},
        {"id": 3, "text": CODED_TEXT},
        {"id": 4, "text": CODED_TEXT},
        {"id": 4, "text": LITERAL_TEXT},
        {"id": 5, "text": CODED_TEXT},
    )
    kafka_harness.start_worker()
    kafka_harness.wait_until_committed(6)
    kafka_harness.produce({"id": 5, "text": WEAPON_TEXT})
    kafka_harness.wait_until_committed(7)

    with closing(create_client(server)) as client:

        def list_latest_ids(**filters):
            results = client.get("/flags", params=filters).json()["results"]
            return [result["id"] for result in results]

        assert client.get("/healthz").status_code == 200
        assert client.get("/flags").status_code == 401
        assert client.get("/flags", headers={"Authorization": "Bearer wrong"}).status_code == 401
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert list_latest_ids() == ["5", "3", "2", "a/1"]
        assert list_latest_ids(category="drug") == ["3", "a/1"]
        assert list_latest_ids(source="x:y", limit=1) == ["2"]
        assert list_latest_ids(source="x:y", category="drug") == ["a/1"]
        response = client.get("/flags/post", params={"id": "a/1", "source": "x:y"})
        assert response.json() == kafka_harness.read_stored_results()["x%3Ay:a%2F1"]
        assert client.get("/flags/post", params={"id": 4}).status_code == 404

        lexicon.write_text("term,category\nblorp,drug\n")
        request_options = {"json": {"text": "some blorp"}, "params": {"all": True}}
        wait_until(lambda: client.post("/scan", **request_options).json()["flags"])
    assert all(kafka_harness.redis.ttl(key) > 0 for key in kafka_harness.redis.scan_iter())
