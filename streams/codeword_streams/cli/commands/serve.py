"""The `serve` command: start the HTTP API and the review page."""

from pathlib import Path
from typing import Annotated

from codeword import PostFields
from codeword_streams.cli import options
from codeword_streams.cli.connection_options import add_redis_options, read_secret
from codeword_streams.cli.detector_options import DetectorOptions, add_detector_options
from codeword_streams.cli.environment import declare_option
from codeword_streams.config import RedisConfig
from codeword_streams.observability.logging import configure_logging


@add_detector_options
@add_redis_options
@options.add_post_field_options
def serve_api(
    detector_options: DetectorOptions,
    post_fields: PostFields,
    redis_config: RedisConfig,
    host: Annotated[
        str,
        declare_option(
            "--host",
            metavar="ADDRESS",
            description="Bind address. An address other than loopback requires a token.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int,
        declare_option(
            "--port",
            ge=0,
            le=65_535,
            metavar="PORT",
            description="Port to listen on. 0 selects a free port.",
        ),
    ] = 8000,
    token: Annotated[
        str | None,
        declare_option(
            "--token",
            metavar="SECRET",
            description="Bearer token. Prefer the environment variable or --token-file.",
        ),
    ] = None,
    token_path: Annotated[
        Path | None,
        declare_option(
            "--token-file", metavar="FILE", description="File that contains the bearer token."
        ),
    ] = None,
    results_path: Annotated[
        Path | None,
        declare_option(
            "--review",
            metavar="FILE",
            description="Output of `scan` to review instead of the results in Redis.",
        ),
    ] = None,
    suggestions_path: Annotated[
        Path | None,
        declare_option(
            "--suggestions",
            metavar="FILE",
            description="Output of `discover`, whose terms can be accepted on the review page.",
        ),
    ] = None,
    verdicts_path: Annotated[
        Path,
        declare_option(
            "--verdicts", metavar="FILE", description="File that stores the review page's verdicts."
        ),
    ] = Path("verdicts.jsonl"),
    config_path: options.ConfigOption = None,
) -> None:
    """Score posts and look up flags over HTTP. /review is a page for moderators."""
    from codeword_streams.api import server
    from codeword_streams.hot_reload import DetectorReloader
    from codeword_streams.review.service import ReviewFiles

    if token_path:
        token = read_secret(token_path, "--token-file")
    address = server.ServerAddress(host, port, token)
    reloader = DetectorReloader(detector_options)
    detector = detector_options.load_detector()
    configure_logging()
    lexicon_paths = [detector_options.lexicon_path, *detector_options.extra_lexicon_paths]
    review_files = ReviewFiles(
        results=results_path,
        suggestions=suggestions_path,
        verdicts=verdicts_path,
        lexicon=lexicon_paths[-1],  # the last lexicon takes precedence
    )
    server.run_server(address, detector, reloader, post_fields, redis_config, review_files)
