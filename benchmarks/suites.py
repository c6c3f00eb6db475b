"""The benchmark suites. Each one yields pairs of a label and a measurement."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.cpu_scaling import measure_matmul_throughput
from benchmarks.harness.datasets import REPETITION_COUNT, BenchmarkDatasets
from benchmarks.harness.kafka import LocalCluster
from benchmarks.harness.plot import render_throughput_svg
from benchmarks.harness.processes import (
    AVAILABLE_CORES,
    WORKER_COMMAND,
    exclude_benchmark_core,
    prepare_baseline,
    read_memory_mb,
)
from benchmarks.harness.scan_job import load_posts
from benchmarks.http_api import measure_batch_throughput, measure_request_latency_ms
from benchmarks.interfaces import (
    measure_library_latency_ms,
    measure_library_throughput,
    measure_scan_seconds,
)
from benchmarks.ipc import measure_ipc_throughput
from benchmarks.latency import measure_end_to_end_latency
from codeword import SAMPLE_POSTS_PATH

type Measurements = Iterator[tuple[str, object]]
type Benchmarks = dict[str, Callable[[], float]]

_LOW_LOAD_POSTS_PER_SECOND = 100
_LATENCY_POST_COUNT = 3000


@dataclass(frozen=True)
class Baseline:
    """A standalone worker that Codeword is compared with."""

    name: str
    script_name: str
    max_seconds: int
    """Maximum duration of one measurement."""


_QUIX_MINILM = Baseline("Quix + MiniLM", "quix_minilm.py", max_seconds=30)
_FAUST_BERT = Baseline("Faust + BERT", "faust_bert.py", max_seconds=60)


@dataclass(frozen=True)
class BenchmarkContext:
    """The inputs, services and options that every suite receives."""

    datasets: BenchmarkDatasets
    cluster: LocalCluster
    round_count: int
    plot_path: Path | None

    def run_interleaved(self, benchmarks: Benchmarks) -> dict[str, list[float]]:
        """Run `benchmarks` round-robin for `round_count` rounds, and return each one's samples.

        Interleaving keeps the samples comparable when a shared machine's speed drifts.
        """
        samples: dict[str, list[float]] = {name: [] for name in benchmarks}
        for _ in range(self.round_count):
            for name, measure in benchmarks.items():
                samples[name].append(measure())
        return samples


def _summarize_samples(samples: dict[str, list[float]]) -> dict[str, object]:
    return {
        name: {"median": round(median(values), 2), "runs": [round(value, 2) for value in values]}
        for name, values in samples.items()
    }


def run_baseline_suite(context: BenchmarkContext) -> Measurements:
    """Compare the worker's throughput with the baselines', and plot it to `context.plot_path`."""
    commands = {
        baseline: prepare_baseline(baseline.script_name) for baseline in (_QUIX_MINILM, _FAUST_BERT)
    }
    cases = {
        "mixed": (context.datasets.mixed, [_QUIX_MINILM, _FAUST_BERT]),
        "dense": (context.datasets.dense, [_QUIX_MINILM]),
    }
    measure = context.cluster.measure_worker_throughput
    medians = {}
    for dataset_name, (posts_path, baselines) in cases.items():
        topic = context.cluster.create_populated_topic(posts_path)
        benchmarks: Benchmarks = {"Codeword": partial(measure, WORKER_COMMAND, topic)}
        benchmarks |= {
            baseline.name: partial(measure, commands[baseline], topic, baseline.max_seconds)
            for baseline in baselines
        }
        samples = context.run_interleaved(benchmarks)
        medians[dataset_name] = {name: median(values) for name, values in samples.items()}
        yield f"posts/s, {dataset_name}", _summarize_samples(samples)
    if context.plot_path:
        context.plot_path.write_text(render_throughput_svg(medians), "utf-8")


def run_interface_suite(context: BenchmarkContext) -> Measurements:
    """Compare the throughput of the worker, the library and `scan` on `context.datasets`."""
    datasets, cluster = context.datasets, context.cluster
    cases = {
        "mixed": (datasets.mixed, None),
        "long posts": (datasets.long, None),
        "large lexicon": (datasets.mixed, datasets.large_lexicon),
    }
    for case_name, (posts_path, lexicon_path) in cases.items():
        topic = cluster.create_populated_topic(posts_path)
        command = [*WORKER_COMMAND, "--lexicon", lexicon_path] if lexicon_path else WORKER_COMMAND
        measure_scan = partial(_measure_scan_throughput, posts_path, lexicon_path, topic.post_count)
        benchmarks: Benchmarks = {
            "worker": partial(cluster.measure_worker_throughput, command, topic),
            "library": partial(measure_library_throughput, posts_path, lexicon_path),
            "scan, file": partial(measure_scan, use_stdin=False),
            "scan, pipe": partial(measure_scan, use_stdin=True),
        }
        yield f"posts/s, {case_name}", _summarize_samples(context.run_interleaved(benchmarks))


def _measure_scan_throughput(
    posts_path: Path, lexicon_path: Path | None, post_count: int, use_stdin: bool
) -> float:
    """Return the posts per second of `scan`, excluding startup as the other interfaces do."""
    startup_seconds = measure_scan_seconds(SAMPLE_POSTS_PATH, lexicon_path)
    total_seconds = measure_scan_seconds(posts_path, lexicon_path, use_stdin)
    return post_count / (total_seconds - startup_seconds)


def run_http_suite(context: BenchmarkContext) -> Measurements:
    """Measure the HTTP API's batch throughput and single-post latency on `context.datasets`."""
    datasets = context.datasets
    benchmarks: Benchmarks = {"library": partial(measure_library_throughput, datasets.mixed)}
    benchmarks |= {
        f"batch size {batch_size}": partial(measure_batch_throughput, datasets.mixed, batch_size)
        for batch_size in (100, 1000)
    }
    yield "posts/s, mixed", _summarize_samples(context.run_interleaved(benchmarks))
    for dataset_name, posts_path in (("mixed", datasets.mixed), ("dense", datasets.dense)):
        latency = measure_request_latency_ms(posts_path, _LATENCY_POST_COUNT)
        yield f"single-post HTTP latency (ms), {dataset_name}", latency


def run_latency_suite(context: BenchmarkContext) -> Measurements:
    """Measure library latency, `scan` startup and end-to-end latency on `context.datasets`."""
    datasets, cluster = context.datasets, context.cluster
    yield "median library latency (ms), short posts", measure_library_latency_ms(datasets.short)
    benchmarks: Benchmarks = {
        "bundled lexicon": partial(measure_scan_seconds, SAMPLE_POSTS_PATH),
        "large lexicon": partial(measure_scan_seconds, SAMPLE_POSTS_PATH, datasets.large_lexicon),
    }
    yield "scan duration (s), sample posts", _summarize_samples(context.run_interleaved(benchmarks))

    posts = load_posts(datasets.mixed)
    measure = partial(measure_end_to_end_latency, cluster)
    latency = measure(posts[:_LATENCY_POST_COUNT], _LOW_LOAD_POSTS_PER_SECOND)
    yield "end-to-end latency, low load", latency
    topic = cluster.create_populated_topic(datasets.mixed)
    max_throughput = cluster.measure_worker_throughput(WORKER_COMMAND, topic)
    for _ in range(context.round_count):
        yield "end-to-end latency, 50% load", measure(posts, max_throughput / 2)


def run_scaling_suite(context: BenchmarkContext) -> Measurements:
    """Measure two-core scaling on `context.datasets`, and the IPC throughput of a shared scorer."""
    benchmarks: Benchmarks = {}
    for core_count in (1, 2):
        benchmarks[f"posts/s, {core_count}-core"] = partial(
            measure_library_throughput, context.datasets.mixed, core_count=core_count
        )
        benchmarks[f"matmuls/s, {core_count}-core"] = partial(measure_matmul_throughput, core_count)
    yield "one process per core", _summarize_samples(context.run_interleaved(benchmarks))

    os.sched_setaffinity(0, AVAILABLE_CORES)
    benchmarks = {
        f"batch size {batch_size}": partial(measure_ipc_throughput, 2, batch_size)
        for batch_size in (32, 2048)
    }
    yield "IPC sentences/s, 2 consumers", _summarize_samples(context.run_interleaved(benchmarks))
    exclude_benchmark_core()


def run_memory_suite(context: BenchmarkContext) -> Measurements:
    """Measure the worker's resident set size while it consumes `context.datasets.repeated`."""
    topic = context.cluster.create_populated_topic(context.datasets.repeated)
    with context.cluster.start_worker(WORKER_COMMAND, topic.name) as worker:
        rss_by_pass = {}
        for commit in worker.poll_commits(topic.post_count):
            pass_index = REPETITION_COUNT * commit.post_count // topic.post_count
            rss_by_pass[pass_index] = read_memory_mb(worker.process, "VmRSS")
        pass_indices = [index for index in range(REPETITION_COUNT) if index in rss_by_pass]
        yield "RSS (MB) after each pass", [rss_by_pass[index] for index in pass_indices]
        yield "peak RSS (MB)", read_memory_mb(worker.process, "VmHWM")


SUITES: dict[str, Callable[[BenchmarkContext], Measurements]] = {
    "peers": run_baseline_suite,
    "interfaces": run_interface_suite,
    "http": run_http_suite,
    "latency": run_latency_suite,
    "scaling": run_scaling_suite,
    "memory": run_memory_suite,
}
"""The suites, by their `--only` value."""
