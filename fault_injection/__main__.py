"""Send posts through two workers while injecting faults, then compare all output with `scan`."""

import argparse
import json
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import batched, cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from codeword import CodewordError
from codeword_streams.cli.console import print_stderr
from codeword_streams.observability.logging import configure_logging
from fault_injection.harness import WORKER_CONFIG, ClusterHarness
from fault_injection.verification import verify_outputs
from fault_injection.workload import Workload
from scripts import TaskError

_SEND_BATCH_SIZE = 1000
_WARMUP_POST_COUNT = 100


def main() -> int:
    """Print the report as JSON, and return exit code 1 if the delivery guarantee was violated."""
    parser = argparse.ArgumentParser("python3 -m scripts prove", description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000, help="number of input records")
    parser.add_argument("--faults", type=int, default=50, help="number of faults to inject")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--exactly-once", action="store_true", help="also fail on duplicates")
    arguments = parser.parse_args()
    if not 0 < arguments.faults <= arguments.posts - _WARMUP_POST_COUNT:
        parser.error(
            f"--faults must be between 1 and --posts minus {_WARMUP_POST_COUNT}, "
            f"got --faults {arguments.faults} and --posts {arguments.posts}"
        )
    configure_logging()
    with TemporaryDirectory() as directory, ExitStack() as exit_stack:
        worker_options = ["--exactly-once"] if arguments.exactly_once else []
        harness = ClusterHarness(Path(directory), exit_stack, worker_options, arguments.seed)
        workload = Workload(arguments.seed)
        try:
            fault_summary = inject_faults(
                harness, workload, arguments.posts, arguments.faults, arguments.seed
            )
        except TaskError, CodewordError:
            sys.stderr.write(harness.log_path.read_text()[-5000:])
            raise
        counts = verify_outputs(harness, workload, Path(directory))
    print(json.dumps(vars(arguments) | fault_summary | counts))
    has_forbidden_duplicates = arguments.exactly_once and counts["duplicates"]
    return 1 if counts["lost"] or counts["incorrect"] or has_forbidden_duplicates else 0


def inject_faults(
    harness: ClusterHarness, workload: Workload, post_count: int, fault_count: int, seed: int
) -> dict[str, object]:
    """Send `post_count` records of `workload` to `harness` while injecting `fault_count` faults.

    `seed` determines their order and timing. Return the count of each fault type, and its
    longest time from injection to zero consumer lag.
    """
    rng = Random(seed)
    schedule = list(islice(cycle(harness.fault_injectors), fault_count))
    rng.shuffle(schedule)
    max_recovery_seconds: dict[str, float] = defaultdict(float)

    def send_messages(message_count: int) -> None:
        messages = workload.generate_messages(message_count)
        for batch in batched(messages, _SEND_BATCH_SIZE, strict=False):
            harness.producer.send_batch(WORKER_CONFIG.topics.input, batch)

    send_messages(_WARMUP_POST_COUNT)
    harness.wait_for_zero_lag()
    post_count -= _WARMUP_POST_COUNT
    for index, fault_type in enumerate(schedule):
        segment_size = post_count * (index + 1) // fault_count - post_count * index // fault_count
        # Inject the fault in the middle of the segment, while the workers have a batch in flight.
        pre_fault_count = round(segment_size * rng.uniform(0.2, 0.6))
        send_messages(pre_fault_count)
        with ThreadPoolExecutor() as executor:
            send_future = executor.submit(send_messages, segment_size - pre_fault_count)
            time.sleep(rng.uniform(0, 0.1))
            print_stderr(f"Fault {index + 1} of {fault_count}: {fault_type}")
            start_time = time.monotonic()
            harness.fault_injectors[fault_type]()
            send_future.result()
        harness.wait_for_zero_lag()
        recovery_seconds = round(time.monotonic() - start_time, 1)
        max_recovery_seconds[fault_type] = max(max_recovery_seconds[fault_type], recovery_seconds)
    return {"fault counts": Counter(schedule), "max recovery seconds": max_recovery_seconds}


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (TaskError, CodewordError) as error:
        sys.exit(str(error))
