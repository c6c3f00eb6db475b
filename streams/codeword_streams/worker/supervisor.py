"""Run consumer processes that share this process's encoder. If one exits, all are stopped."""

import multiprocessing
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from threading import Event, Thread

import structlog

from codeword import CodewordError, Detector, InputError
from codeword_streams.config import WorkerConfig
from codeword_streams.errors import ExitCode, ServiceError
from codeword_streams.hot_reload import DetectorReloader
from codeword_streams.observability.metrics_server import serve_metrics_and_probes
from codeword_streams.observability.multiprocess import MetricsAggregator, MetricsReporter
from codeword_streams.signals import STOP_SIGNALS, install_stop_handlers
from codeword_streams.worker.metrics import WorkerMetrics
from codeword_streams.worker.runner import run_consumer_loop

log = structlog.get_logger()

_POLL_INTERVAL_SECONDS = 0.1
_SHUTDOWN_TIMEOUT_SECONDS = 20


def supervise_consumers(
    config: WorkerConfig,
    detector: Detector,
    reloader: DetectorReloader,
    stop_event: Event,
    initializer: Callable[[], None],
) -> None:
    """Run `config.consumer_count` processes until `stop_event` is set or one of them exits.

    Each calls `initializer`, then runs a whole worker that sends encoder requests to `detector`.
    """
    aggregator = MetricsAggregator()
    metrics_port = serve_metrics_and_probes(aggregator, config)
    # A fork would copy this process's thread state and its CUDA context.
    spawn_context = multiprocessing.get_context("spawn")
    processes = [
        spawn_context.Process(
            target=_run_consumer_process,
            name=f"consumer {index}",
            args=(
                index,
                config,
                detector.lend(),
                reloader,
                aggregator.create_reporter(str(index)),
                initializer,
            ),
            daemon=True,
        )
        for index in range(config.consumer_count or 1)
    ]
    for process in processes:
        process.start()
    log.info("scoring", runs_on=detector.device_note, metrics_port=metrics_port)

    exited_sentinels: list[object] = []
    while not (exited_sentinels or stop_event.is_set()):
        sentinels = [process.sentinel for process in processes]
        exited_sentinels += wait(sentinels, _POLL_INTERVAL_SECONDS)
    for process in processes:
        process.terminate()
    for process in processes:
        process.join(None if stop_event.is_set() else _SHUTDOWN_TIMEOUT_SECONDS)
        process.kill()
        process.join()
    _raise_first_failure(
        sorted(processes, key=lambda process: process.sentinel not in exited_sentinels), stop_event
    )


def _raise_first_failure(processes: list[BaseProcess], stop_event: Event) -> None:
    # A consumer that is still starting has no signal handler yet, and no batch to lose.
    expected_codes = {0, *(-number for number in STOP_SIGNALS)} if stop_event.is_set() else set()
    for process in processes:
        if process.exitcode not in expected_codes:
            error_class = InputError if process.exitcode == ExitCode.BAD_INPUT else ServiceError
            raise error_class(f"{process.name} exited with code {process.exitcode}")


def _run_consumer_process(
    index: int,
    config: WorkerConfig,
    create_remote_detector: Callable[[], Detector],
    reloader: DetectorReloader,
    reporter: MetricsReporter,
    initializer: Callable[[], None],
) -> None:
    stop_event = install_stop_handlers()
    Thread(target=_stop_on_parent_exit, args=[stop_event], daemon=True).start()
    initializer()
    structlog.contextvars.bind_contextvars(consumer=index, pid=os.getpid())
    try:
        detector = create_remote_detector()
        metrics = WorkerMetrics(detector)
        reporter.start(metrics.registry)
        run_consumer_loop(config, detector, reloader, metrics, stop_event)
    except CodewordError as error:
        log.error("failed", cause=str(error))
        sys.exit(ExitCode.BAD_INPUT if isinstance(error, InputError) else 1)


def _stop_on_parent_exit(stop_event: Event) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        stop_event.set()
