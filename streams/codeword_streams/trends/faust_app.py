"""The Faust app: consume results, publish spikes, and persist flag events in a changelog."""

import asyncio
from collections.abc import Callable
from threading import Event
from typing import Any

import faust
import msgspec

from codeword import Post
from codeword_streams.config import TrendsConfig
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.trends.faust_workarounds import (
    clear_local_store,
    get_crash_reason,
    iterate_unacked_batches,
)
from codeword_streams.trends.metrics import TrendMetrics
from codeword_streams.trends.processor import ResultRecord, TrendProcessor
from codeword_streams.trends.topics import TABLE_NAME

_MAX_BATCH_RECORDS = 1000
_BATCH_TIMEOUT_SECONDS = 0.5
_POLL_INTERVAL_SECONDS = 0.2


class TrendsApp:
    """Connects a `TrendProcessor` to Kafka, and calls `on_recovered` after each table recovery."""

    def __init__(
        self,
        config: TrendsConfig,
        client_factory: KafkaClientFactory,
        metrics: TrendMetrics,
        data_directory: str,
        on_recovered: Callable[[], object],
    ) -> None:
        self._app = app = faust.App(
            config.group,
            broker=[f"kafka://{address}" for address in client_factory.addresses],
            broker_credentials=_create_credentials(client_factory.security_options),
            broker_session_timeout=15,
            datadir=data_directory,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,  # it would listen on every interface
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
        )
        self._spikes_topic = app.topic(config.spikes_topic)
        # One event per post is idempotent. A windowed table of counts would double-count a replay.
        self._table = app.Table(TABLE_NAME, key_type=bytes, value_type=bytes)
        self._table.on_recover(self._restore_state)
        app.agent(app.topic(config.flags_topic), name="consume_results")(self._consume_results)
        self._processor = TrendProcessor(config.window_seconds, metrics)
        self._metrics = metrics
        self._on_recovered = on_recovered
        self._batch_error: Exception | None = None

    async def run_until_stopped(self, stop_event: Event) -> None:
        """Run until `stop_event` is set, or raise the error that failed a batch or the app."""
        self._app.finalize()
        start_task = asyncio.create_task(self._app.start())
        while not stop_event.is_set():
            start_error = start_task.done() and start_task.exception()
            if error := self._batch_error or get_crash_reason(self._app) or start_error:
                raise error
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
        start_task.cancel()
        await self._app.stop()

    async def _restore_state(self) -> None:
        self._processor.restore_events((key.decode(), value) for key, value in self._table.items())
        clear_local_store(self._table)  # the processor keeps the only in-memory copy
        self._on_recovered()

    async def _consume_results(self, stream: Any) -> None:
        batches = iterate_unacked_batches(stream, _MAX_BATCH_RECORDS, _BATCH_TIMEOUT_SECONDS)
        async for events in batches:
            try:
                await self._process_batch([event.message for event in events])
            except Exception as error:
                self._batch_error = error
                # Block until exit: on an exception, Faust would restart the agent after the batch.
                await asyncio.Event().wait()
            for event in events:
                await stream.ack(event)

    async def _process_batch(self, messages: list[Any]) -> None:
        """Publish the spikes in `messages`, then write the changelog.

        In this order, a replay after a crash at any point produces the same counts and spikes.
        """
        spikes, changelog_entries = self._processor.process_records(
            ResultRecord(message.value, message.partition, message.timestamp)
            for message in messages
        )
        for spike in spikes:
            key = f"{Post(spike.name, '', spike.kind).key}:{spike.window_start.timestamp():.0f}"
            value = msgspec.json.encode(spike)
            await (await self._spikes_topic.send(key=key.encode(), value=value))
        self._metrics.record_spikes(spikes)
        changelog_topic = self._table.changelog_topic
        send_futures = [
            await changelog_topic.send(key=post_hash.encode(), value=value, partition=partition)
            for partition, post_hash, value in changelog_entries
        ]
        await asyncio.gather(*send_futures)


def _create_credentials(security_options: dict[str, Any]) -> Any:
    """Convert kafka-python's `security_options` to Faust credentials, or None for plaintext."""
    ssl_context = security_options.get("ssl_context")
    if "sasl_mechanism" not in security_options:
        return ssl_context and faust.SSLCredentials(ssl_context)
    return faust.SASLCredentials(
        username=security_options["sasl_plain_username"],
        password=security_options["sasl_plain_password"],
        mechanism=security_options["sasl_mechanism"],
        ssl_context=ssl_context,
    )
