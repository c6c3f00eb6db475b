"""Run the Faust app on a background event loop, and monitor it and the brokers."""

import asyncio
import logging
from concurrent.futures import wait
from contextlib import closing
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from threading import Event, Thread

import structlog

from codeword_streams.config import TrendsConfig
from codeword_streams.errors import ServiceError
from codeword_streams.kafka.admin import list_topics
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.observability.metrics_server import start_metrics_server
from codeword_streams.trends.faust_app import TrendsApp
from codeword_streams.trends.metrics import TrendMetrics
from codeword_streams.trends.topics import prepare_topics

log = structlog.get_logger()

_BROKER_PROBE_INTERVAL_SECONDS = 2
_SHUTDOWN_TIMEOUT_SECONDS = 20


def run_trends(config: TrendsConfig, client_factory: KafkaClientFactory, stop_event: Event) -> None:
    """Detect spikes under `config`, on the brokers of `client_factory`, until `stop_event` is set.

    Raises:
        ServiceError: Kafka is unreachable at startup, or the app failed or did not stop in time.
    """
    client_factory.retry_policy = replace(client_factory.retry_policy, stop_event=stop_event)
    metrics = TrendMetrics()
    server = start_metrics_server(metrics.registry, config.metrics_host, config.metrics_port)
    prepare_topics(client_factory, config)
    # The addresses are valid, so any later outage is transient.
    client_factory.retry_policy = client_factory.retry_policy.without_timeout()
    # Suppress these libraries' log messages, which can quote a record.
    for logger_name in ("faust", "mode", "aiokafka"):
        logging.getLogger(logger_name).addHandler(logging.NullHandler())
    log_started = partial(log.info, "started", group=config.group, metrics_port=server.server_port)

    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    # Faust requires a data directory, although the table is in memory.
    with TemporaryDirectory() as data_directory, closing(client_factory.create_admin()) as admin:

        async def run_app() -> None:
            app = TrendsApp(config, client_factory, metrics, data_directory, log_started)
            await app.run_until_stopped(stop_event)

        app_future = asyncio.run_coroutine_threadsafe(run_app(), loop)
        while not (stop_event.is_set() or wait([app_future], _BROKER_PROBE_INTERVAL_SECONDS).done):
            # Faust retries silently during an outage, so this probe logs `waiting` for it.
            list_topics(client_factory, admin)
        try:
            app_future.result(_SHUTDOWN_TIMEOUT_SECONDS)
        except Exception as error:  # Faust and aiokafka errors have no narrower common base class
            message = f"{client_factory.service}: trend processing failed: {error!r}"
            raise ServiceError(message) from error
    log.info("stopped")
