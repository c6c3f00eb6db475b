"""The `bench` command: measure throughput and latency on this machine."""

import math
import sys
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument

from codeword import SAMPLE_POSTS_PATH, FileFormat, Post, PostFields, read_posts
from codeword_streams.cli import options
from codeword_streams.cli.batch_reader import PrefetchingBatchReader
from codeword_streams.cli.console import print_stderr
from codeword_streams.cli.detector_options import DetectorOptions, add_detector_options
from codeword_streams.cli.environment import declare_option
from codeword_streams.cli.output import write_lines
from codeword_streams.cli.progress import show_progress

# A worker also spends time on Kafka and Redis, and its latency stays low only with headroom.
_TARGET_UTILIZATION = 0.4


@add_detector_options
@options.add_post_field_options
def benchmark_detector(
    detector_options: DetectorOptions,
    post_fields: PostFields,
    posts_path: Annotated[
        Path | None,
        Argument(metavar="[FILE]", description="Sample of your posts, in any format of `scan`."),
    ] = None,
    max_seconds: Annotated[
        float,
        declare_option(
            "--seconds", ge=0.1, description="Maximum duration. The end of FILE also ends the run."
        ),
    ] = 10,
    target_posts_per_second: Annotated[
        float | None,
        declare_option(
            "--rate",
            ge=0,
            le=1e12,
            metavar="POSTS",
            description="Also report the workers required for this many posts per second.",
        ),
    ] = None,
    file_format: options.FormatOption = FileFormat.AUTO,
    config_path: options.ConfigOption = None,
) -> None:
    """Benchmark the detector, to size a deployment. Prints a table, or JSON when piped."""
    from codeword.evaluation import measure_throughput

    detector = detector_options.load_detector()
    if not posts_path:
        print_stderr(
            "Benchmarking the sample posts, which have a high term density. "
            "Pass FILE to benchmark your own posts."
        )
    batch_reader = PrefetchingBatchReader(
        read_posts(posts_path, post_fields, file_format) if posts_path else _cycle_sample_posts()
    )
    with show_progress() as on_progress:
        report = measure_throughput(detector, batch_reader, max_seconds, on_progress)
    measurements = msgspec.to_builtins(report)
    if target_posts_per_second:
        worker_capacity = _TARGET_UTILIZATION * report.posts_per_second
        measurements["workers_needed"] = math.ceil(target_posts_per_second / worker_capacity)
    if sys.stdout.isatty():
        from codeword_streams.cli.tables import print_throughput

        print_throughput(measurements)
    else:
        write_lines([msgspec.json.encode(measurements)])
    batch_reader.exit_if_any_rejected()


def _cycle_sample_posts() -> Iterator[Post]:
    """Yield the sample posts indefinitely, numbered because a batch scores duplicates once."""
    samples = [post for post in read_posts(SAMPLE_POSTS_PATH) if isinstance(post, Post)]
    for index, post in enumerate(cycle(samples)):
        yield Post(str(index), f"{index} {post.text}")
