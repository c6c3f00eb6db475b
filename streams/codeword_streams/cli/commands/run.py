"""The `run` command: start the stream worker."""

from typing import Annotated

from codeword import PostFields
from codeword_streams.cli import options
from codeword_streams.cli.connection_options import (
    ConsumerGroupOption,
    KafkaOptions,
    add_kafka_options,
    add_redis_options,
)
from codeword_streams.cli.detector_options import DetectorOptions, add_detector_options
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.options import WORKER_DEFAULTS
from codeword_streams.config import RedisConfig, WorkerConfig
from codeword_streams.observability.logging import configure_logging
from codeword_streams.signals import install_stop_handlers


@add_detector_options
@add_redis_options
@options.add_post_field_options
@add_kafka_options
def start_worker(
    detector_options: DetectorOptions,
    post_fields: PostFields,
    kafka_options: KafkaOptions,
    redis_config: RedisConfig,
    consumer_group: ConsumerGroupOption = WORKER_DEFAULTS.group,
    exactly_once: Annotated[
        bool,
        declare_option(
            "--exactly-once/--no-exactly-once",
            description="Use transactions, so that read_committed consumers see no duplicates.",
        ),
    ] = WORKER_DEFAULTS.exactly_once,
    from_time: Annotated[
        str | None,
        declare_option(
            "--from-time",
            metavar="TIME",
            description="Reset the group's offsets to this time, once. ISO 8601 or epoch time.",
        ),
    ] = None,
    stall_timeout_seconds: Annotated[
        float,
        declare_option(
            "--stall-timeout",
            ge=5,
            le=86_400,
            metavar="SECONDS",
            description="Time without progress after which /healthz fails.",
        ),
    ] = WORKER_DEFAULTS.stall_timeout_seconds,
    consumer_count: Annotated[
        int | None,
        declare_option(
            "--consumers",
            ge=1,
            le=256,
            metavar="N",
            description="Run N consumer processes that share one encoder. Intended for a GPU.",
        ),
    ] = WORKER_DEFAULTS.consumer_count,
    batch_size: Annotated[
        int, declare_option("--batch-size", ge=1, description="Maximum records per batch.")
    ] = WORKER_DEFAULTS.batch_size,
    batch_wait_ms: Annotated[
        int,
        declare_option(
            "--batch-wait-ms",
            ge=0,
            le=60_000,
            description="Maximum time to wait for a full batch, in milliseconds.",
        ),
    ] = WORKER_DEFAULTS.batch_wait_ms,
    ttl_seconds: Annotated[
        int,
        declare_option(
            "--ttl",
            ge=1,
            le=2**31,
            metavar="SECONDS",
            description="Time to live of a result in Redis.",
        ),
    ] = WORKER_DEFAULTS.ttl_seconds,
    metrics_host: options.MetricsHostOption = WORKER_DEFAULTS.metrics_host,
    metrics_port: Annotated[
        int,
        declare_option(
            "--metrics-port",
            ge=0,
            le=65_535,
            metavar="PORT",
            description="Port of the metrics server. 0 selects a free port.",
        ),
    ] = WORKER_DEFAULTS.metrics_port,
    config_path: options.ConfigOption = None,
) -> None:
    """Run the worker: consume posts from Kafka, and write flags to Kafka and Redis."""
    from codeword_streams.hot_reload import DetectorReloader
    from codeword_streams.worker.runner import run_worker
    from codeword_streams.worker.supervisor import supervise_consumers

    worker_config = WorkerConfig(
        brokers=kafka_options.brokers,
        security=kafka_options.security,
        redis=redis_config,
        topics=kafka_options.topics,
        fields=post_fields,
        group=consumer_group,
        consumer_count=consumer_count,
        exactly_once=exactly_once,
        from_time=options.parse_time_option("--from-time", from_time),
        stall_timeout_seconds=stall_timeout_seconds,
        batch_size=batch_size,
        batch_wait_ms=batch_wait_ms,
        ttl_seconds=ttl_seconds,
        metrics_host=metrics_host,
        metrics_port=metrics_port,
        connect_timeout_seconds=kafka_options.connect_timeout_seconds,
    )
    reloader = DetectorReloader(detector_options)
    detector = detector_options.load_detector()
    stop_event = install_stop_handlers()
    configure_logging()
    if consumer_count:
        supervise_consumers(worker_config, detector, reloader, stop_event, configure_logging)
    else:
        run_worker(worker_config, detector, reloader, stop_event)
