"""Serve Prometheus metrics and health probes over HTTP."""

from collections.abc import Iterable
from wsgiref.simple_server import WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app, start_http_server
from prometheus_client.registry import Collector

from codeword import InputError
from codeword_streams.config import WorkerConfig
from codeword_streams.observability.health import PROBE_PATHS, check_probes


def start_metrics_server(registry: CollectorRegistry, host: str, port: int) -> WSGIServer:
    """Serve `registry` on `host` and `port` in a daemon thread, and return the server."""
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise InputError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}; see --metrics-port"
        ) from error
    return server


def serve_metrics_and_probes(collector: Collector, config: WorkerConfig) -> int:
    """Serve the metrics of `collector` and the probes, and return the bound port.

    The operating system chooses the port if `config.metrics_port` is 0.
    """
    registry = CollectorRegistry(auto_describe=True)
    registry.register(collector)
    server = start_metrics_server(registry, config.metrics_host, config.metrics_port)
    metrics_app = make_wsgi_app(registry)

    def handle_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if (path := environ["PATH_INFO"]) not in PROBE_PATHS:
            return metrics_app(environ, start_response)  # type: ignore[no-any-return]
        error_message = check_probes(collector.collect(), config)[path]
        status = "503 Service Unavailable" if error_message else "200 OK"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{error_message or 'ok'}\n".encode()]

    server.set_app(handle_request)
    return server.server_port
