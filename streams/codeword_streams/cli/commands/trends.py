"""The `trends` command: start the spike detector."""

import os
from typing import Annotated

from codeword import InputError
from codeword_streams.cli import options
from codeword_streams.cli.connection_options import KafkaOptions, add_kafka_options
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.environment import declare_option
from codeword_streams.config import TrendsConfig
from codeword_streams.errors import ExitCode, ServiceError
from codeword_streams.signals import install_stop_handlers


@add_kafka_options
def detect_trends(
    kafka_options: KafkaOptions,
    spikes_topic: Annotated[
        str, declare_option("--trends-topic", metavar="NAME", description="Topic of spikes.")
    ] = TrendsConfig.spikes_topic,
    # The first flag names the variable and the config key. The group and the port use a trends-
    # prefix there, so that this command can share a config file with the workers.
    consumer_group: Annotated[
        str,
        declare_option(
            "--trends-group",
            "--group",
            metavar="NAME",
            description="Consumer group of this command. Run one process per group.",
        ),
    ] = TrendsConfig.group,
    window_seconds: Annotated[
        int,
        declare_option(
            "--window",
            ge=1,
            le=86_400,
            metavar="SECONDS",
            description="Length of each counting window.",
        ),
    ] = TrendsConfig.window_seconds,
    metrics_host: options.MetricsHostOption = options.WORKER_DEFAULTS.metrics_host,
    metrics_port: Annotated[
        int,
        declare_option(
            "--trends-port",
            "--metrics-port",
            ge=0,
            le=65_535,
            metavar="PORT",
            description="Port of the metrics server. 0 selects a free port.",
        ),
    ] = TrendsConfig.metrics_port,
    config_path: options.ConfigOption = None,
) -> None:
    """Consume the flags, and publish a record when a term, a meaning or a source spikes."""
    if spikes_topic in kafka_options.topics.names:
        raise InputError(
            f"--trends-topic must differ from the workers' topics, got {spikes_topic!r}"
        )
    trends_config = TrendsConfig(
        flags_topic=kafka_options.topics.output,
        spikes_topic=spikes_topic,
        group=consumer_group,
        window_seconds=window_seconds,
        metrics_host=metrics_host,
        metrics_port=metrics_port,
    )
    try:
        from codeword_streams.trends.runner import run_trends
    except ModuleNotFoundError as error:
        raise InputError(
            f"trends requires the module {error.name}; install Codeword with its 'trends' extra"
        ) from error
    try:
        run_trends(trends_config, kafka_options.create_client_factory(), install_stop_handlers())
    except ServiceError as error:
        print_stderr(f"codeword: {error}")
        os._exit(ExitCode.SERVICE_FAILED)  # a Faust thread would block a normal exit
