"""Measure the combined throughput of jobs that run in parallel processes."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Barrier

type Job = Callable[[], Callable[[], int]]
"""An untimed setup function. It returns the timed function, which returns its item count."""


def measure_parallel_throughput(jobs: Sequence[Job]) -> float:
    """Return the items per second of `jobs`, from a synchronized start until the slowest ends."""
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(len(jobs))
    receivers = []
    for job in jobs:
        receiver, sender = context.Pipe(duplex=False)
        with sender:
            context.Process(target=_run_job, args=(job, barrier, sender), daemon=True).start()
        receivers.append(receiver)
    with ThreadPoolExecutor(len(jobs)) as executor:
        results = executor.map(lambda receiver: receiver.recv(), receivers)
        item_counts, durations = zip(*results, strict=True)
    return float(sum(item_counts) / max(durations))


def _run_job(job: Job, barrier: Barrier, sender: "Connection[tuple[int, float], None]") -> None:
    try:
        timed_function = job()
    except BaseException:
        barrier.abort()
        raise
    barrier.wait()
    start_time = time.perf_counter()
    sender.send((timed_function(), time.perf_counter() - start_time))
