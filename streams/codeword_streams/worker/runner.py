"""Connect a worker to its services, run its consumer loop, and shut it down."""

from contextlib import ExitStack, closing
from threading import Event

import structlog

from codeword import Detector
from codeword_streams.config import WorkerConfig
from codeword_streams.hot_reload import DetectorReloader
from codeword_streams.kafka.admin import require_topics
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.kafka.producer import Producer
from codeword_streams.kafka.transactional_producer import TransactionalProducer
from codeword_streams.observability.metrics_server import serve_metrics_and_probes
from codeword_streams.retry import RetryPolicy
from codeword_streams.store.flag_store import FlagStore
from codeword_streams.worker.consumer import BatchConsumer
from codeword_streams.worker.metrics import WorkerMetrics
from codeword_streams.worker.processor import BatchProcessor
from codeword_streams.worker.status import WorkerStatus

log = structlog.get_logger()


def run_worker(
    config: WorkerConfig, detector: Detector, reloader: DetectorReloader, stop_event: Event
) -> None:
    """Run the metrics server and one consumer in this process until `stop_event` is set."""
    metrics = WorkerMetrics(detector)
    metrics_port = serve_metrics_and_probes(metrics.registry, config)
    run_consumer_loop(config, detector, reloader, metrics, stop_event, metrics_port=metrics_port)


def run_consumer_loop(
    config: WorkerConfig,
    detector: Detector,
    reloader: DetectorReloader,
    metrics: WorkerMetrics,
    stop_event: Event,
    **log_fields: object,
) -> None:
    """Process batches until `stop_event` is set, then finish the current one and leave the group.

    `reloader` may replace `detector` between batches. `log_fields` extend the `started` event.
    """
    status = WorkerStatus(stop_event)
    retry_policy = RetryPolicy(config.connect_timeout_seconds, stop_event, status)
    client_factory = KafkaClientFactory(config.brokers, config.security, retry_policy)
    store = FlagStore(config.redis, retry_policy, config.ttl_seconds)
    metrics.track_service(client_factory.service, status)
    metrics.track_service(store.service, status)

    with ExitStack() as stack:
        require_topics(client_factory, config.topics.names)
        stack.enter_context(closing(store)).connect()
        producer = (
            TransactionalProducer(client_factory, config.group)
            if config.exactly_once
            else Producer(client_factory)
        )
        stack.enter_context(closing(producer))
        consumer = stack.enter_context(
            closing(BatchConsumer(client_factory, config, detector.lexicon.fingerprint))
        )
        processor = BatchProcessor(config, detector, consumer, producer, store, metrics, stop_event)

        # The addresses are valid, so any later outage is transient.
        client_factory.retry_policy = store.retry_policy = retry_policy.without_timeout()
        metrics.track_readiness(status)
        log.info(
            "started",
            topic=config.topics.input,
            group=config.group,
            model=detector.model_version,
            device=detector.device.value,
            runs_on=detector.device_note,
            **log_fields,
        )
        while not stop_event.is_set():
            processor.detector = reloader.reload_if_changed(
                processor.detector, metrics.record_reload
            )
            processor.poll_and_process()
    log.info("stopped")
