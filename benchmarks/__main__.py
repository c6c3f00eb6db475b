"""Benchmark Codeword and its baselines on one core, with a temporary Kafka and Redis.

Requires Linux. Each measurement is printed as one line of JSON.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.datasets import BenchmarkDatasets
from benchmarks.harness.kafka import start_local_cluster
from benchmarks.harness.processes import exclude_benchmark_core
from benchmarks.suites import SUITES, BenchmarkContext
from codeword import CodewordError
from scripts import TaskError


def main() -> None:
    """Run the suites that `--only` selects, or all of them."""
    parser = argparse.ArgumentParser("python3 -m scripts benchmark", description=__doc__)
    parser.add_argument("mixed", type=Path, help="file of posts with a low rate of coded terms")
    parser.add_argument("dense", type=Path, help="file of posts with a high rate of coded terms")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, help="suites to run")
    parser.add_argument("--rounds", type=int, default=3, help="repetitions of each measurement")
    parser.add_argument("--plot", type=Path, help="SVG output path for the baseline comparison")
    arguments = parser.parse_args()

    exclude_benchmark_core()
    with TemporaryDirectory() as directory:
        datasets = BenchmarkDatasets.from_files(arguments.mixed, arguments.dense, Path(directory))
        with start_local_cluster(Path(directory)) as cluster:
            context = BenchmarkContext(datasets, cluster, arguments.rounds, arguments.plot)
            for suite_name in arguments.only:
                for label, measurement in SUITES[suite_name](context):
                    print(json.dumps({label: measurement}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except (TaskError, CodewordError) as error:
        sys.exit(str(error))
