"""Run the HTTP server under uvicorn, with graceful shutdown."""

import re
import socket
from contextlib import closing
from dataclasses import dataclass, field

import structlog
import uvicorn

from codeword import Detector, InputError, PostFields
from codeword_streams.api.app import create_app
from codeword_streams.api.auth import is_loopback
from codeword_streams.config import RedisConfig
from codeword_streams.hot_reload import DetectorReloader
from codeword_streams.retry import RetryPolicy
from codeword_streams.review.service import ReviewFiles, ReviewService
from codeword_streams.signals import install_stop_handlers
from codeword_streams.store.flag_store import FlagStore

log = structlog.get_logger()

_TOKEN_PATTERN = re.compile("[!-~]{16,}")
_SHUTDOWN_TIMEOUT_SECONDS = 25


@dataclass(frozen=True)
class ServerAddress:
    """The address to listen on, and the bearer token, which only a loopback `host` may omit."""

    host: str
    port: int
    token: str | None = field(repr=False)

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise InputError(
                f"--host {self.host!r} is not a loopback address and requires a token; "
                "pass --token-file or set CODEWORD_TOKEN"
            )
        if self.token is not None and not _TOKEN_PATTERN.fullmatch(self.token):
            raise InputError(
                "the token must be at least 16 printable ASCII characters, without whitespace"
            )

    def create_listener(self) -> socket.socket:
        """Return a socket that listens on `host` and `port`, or raise `InputError`."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            raise InputError(
                f"cannot listen on {self.host}:{self.port}: {error.strerror}; see --host and --port"
            ) from error
        # Accepted sockets inherit this. Nagle's algorithm would delay each response body by 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def run_server(
    address: ServerAddress,
    detector: Detector,
    reloader: DetectorReloader,
    fields: PostFields,
    redis_config: RedisConfig,
    review_files: ReviewFiles,
) -> None:
    """Serve the API and the review page for `review_files` on `address`, until a stop signal.

    Posts are parsed by `fields` and scored by `detector`, which `reloader` keeps current. Scoring
    does not use Redis, so `redis_config` is first connected to by a request that needs it.
    """

    def get_detector() -> Detector:
        nonlocal detector
        detector = reloader.reload_if_changed(detector)
        return detector

    with (
        closing(FlagStore(redis_config, RetryPolicy(timeout_seconds=0))) as store,
        address.create_listener() as listener,
    ):
        review_service = ReviewService(review_files, detector, store)
        app = create_app(get_detector, fields, store, review_service, address.token)
        uvicorn_config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # it would record the ids and sources of posts
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        install_stop_handlers()  # uvicorn re-raises the signal after it shuts down
        port = listener.getsockname()[1]
        log.info("started", host=address.host, port=port, runs_on=detector.device_note)
        uvicorn.Server(uvicorn_config).run([listener])
    log.info("stopped")
