"""Throughput and latency of `codeword serve`, with the server and client on separate cores."""

import statistics
import time
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import batched
from pathlib import Path

import msgspec

from benchmarks.harness.processes import CLI_PATH, Command, start_pinned_process
from benchmarks.harness.scan_job import load_posts
from scripts import TaskError
from scripts.services import HOST, find_free_port


@contextmanager
def _start_server() -> Generator[HTTPConnection]:
    """Start `codeword serve`, send one warmup request, and yield the open connection."""
    port = find_free_port()
    command: Command = [CLI_PATH, "serve", "--device", "cpu", "--port", str(port)]
    with start_pinned_process(command) as server, closing(HTTPConnection(HOST, port)) as connection:
        while not connection.sock:
            try:
                connection.connect()
            except ConnectionRefusedError:
                if (exit_code := server.poll()) is not None:
                    raise TaskError(f"server exited with code {exit_code} at startup") from None
                time.sleep(0.1)
        _time_requests(connection, "/scan", [{"text": ""}])
        yield connection


def _time_requests(connection: HTTPConnection, route: str, bodies: Sequence[object]) -> list[float]:
    """POST each of `bodies` to `route`, and return the duration of each request in seconds."""
    durations = []
    for body in map(msgspec.json.encode, bodies):
        start_time = time.perf_counter()
        connection.request("POST", route, body)
        response = connection.getresponse()
        response.read()
        durations.append(time.perf_counter() - start_time)
        if response.status != HTTPStatus.OK:
            raise TaskError(f"POST {route} must return status 200, got {response.status}")
    return durations


def measure_batch_throughput(posts_path: Path, batch_size: int) -> float:
    """Return the posts per second of `/scan/batch` on `posts_path`, in requests of `batch_size`."""
    posts = load_posts(posts_path)
    bodies = [{"posts": batch} for batch in batched(posts, batch_size, strict=False)]
    with _start_server() as connection:
        return len(posts) / sum(_time_requests(connection, "/scan/batch", bodies))


def measure_request_latency_ms(posts_path: Path, max_posts: int) -> dict[str, float]:
    """Return the median and p99 latency of `/scan` on the first `max_posts` of `posts_path`."""
    with _start_server() as connection:
        durations = _time_requests(connection, "/scan", load_posts(posts_path)[:max_posts])
    percentiles = statistics.quantiles(durations, n=100)
    return {"median": round(1000 * percentiles[49], 2), "p99": round(1000 * percentiles[98], 2)}
