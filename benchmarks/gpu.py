"""Compare GPU throughput, in sentences per second, with a compiled transformers baseline.

It requires only the library and the `gpu` extra: no Kafka and no download.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness.parallel import measure_parallel_throughput
from benchmarks.harness.scan_job import load_posts, prepare_scan_job
from codeword import Detector, Device
from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.backends.cpu_quota import get_available_cpu_count
from codeword.inference.tokenizer import WindowTokenizer
from codeword.models.config import ModelConfig

_BATCH_SIZE = 4000
_ROUND_COUNT = 3
_MAX_COMPARED_POSTS = 3000


def main() -> None:
    """Run the benchmark, and print each measurement as one line of JSON."""
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("posts", type=Path, help="file of posts")
    parser.add_argument("--processes", type=int, default=max(1, get_available_cpu_count() - 2))
    parser.add_argument("--device", type=Device, default=Device.CUDA, help="cpu is a dry run")
    arguments = parser.parse_args()
    measurements = run_benchmark(arguments.posts, arguments.processes, arguments.device)
    for label, measurement in measurements.items():
        print(json.dumps({label: measurement}))


def run_benchmark(posts_path: Path, process_count: int, device: Device) -> dict[str, object]:
    """Score `posts_path` on `device`, from 1 and from `process_count` client processes."""
    # Deferred, because every spawned process imports this module again and needs no torch.
    from msgspec.structs import replace

    from benchmarks.baselines.gpu_transformers import CompiledTransformers
    from codeword.inference.backends.pytorch import TorchBackend

    cpu_detector = Detector.load(device=Device.CPU, gate=False)
    config = ModelConfig.load(BUNDLED_MODEL_DIRECTORY)
    backend = TorchBackend.load(BUNDLED_MODEL_DIRECTORY, config, device)
    gated_detector, ungated_detector = (
        Detector(BUNDLED_MODEL_DIRECTORY, model_config, backend, cpu_detector.lexicon)
        for model_config in (config, replace(config, gate=None))
    )
    texts = [post.text for post in load_posts(posts_path)]
    windows = [
        candidate.window for text in texts for candidate in cpu_detector.find_candidates(text)
    ]
    token_batch = WindowTokenizer(BUNDLED_MODEL_DIRECTORY, config.tokens).encode(windows)

    def measure_scan_throughput(detector: Detector, client_count: int) -> int:
        job = partial(
            prepare_scan_job, posts_path=posts_path, batch_size=_BATCH_SIZE, count_sentences=True
        )
        jobs = [partial(job, detector.lend()) for _ in range(client_count)]
        return round(measure_parallel_throughput(jobs))

    def measure_best_throughput(function: Callable[[], object]) -> int:
        return round(len(windows) / min(_time_call(function) for _ in range(_ROUND_COUNT)))

    baseline = CompiledTransformers(config, device)
    sentences = baseline.build_sentences(windows)
    baseline_batches = list(baseline.tokenize_sentences(sentences))
    return {
        "device": backend.description,
        "sentences": len(windows),
        "agreement with CPU": _compare_scores(
            cpu_detector, ungated_detector, texts[:_MAX_COMPARED_POSTS]
        ),
        "from text, transformers": measure_best_throughput(
            lambda: baseline.score_batches(baseline.tokenize_sentences(sentences))
        ),
        "from text, Codeword, 1 process": measure_scan_throughput(ungated_detector, 1),
        f"from text, Codeword, {process_count} processes": measure_scan_throughput(
            ungated_detector, process_count
        ),
        f"from text, Codeword with gate, {process_count} processes": measure_scan_throughput(
            gated_detector, process_count
        ),
        "from tokens, transformers": measure_best_throughput(
            lambda: baseline.score_batches(baseline_batches)
        ),
        "from tokens, Codeword": measure_best_throughput(lambda: backend.submit(token_batch)()),
    }


def _time_call(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def _compare_scores(reference: Detector, detector: Detector, texts: list[str]) -> dict[str, float]:
    """Summarize how the scores of `detector` differ from those of `reference` on `texts`."""
    expected_flags, actual_flags = (
        [flag for flags in scanner.scan(texts, include_literal=True) for flag in flags]
        for scanner in (reference, detector)
    )
    pairs = list(zip(expected_flags, actual_flags, strict=True))
    differences = [abs(expected.score - actual.score) for expected, actual in pairs]
    return {
        "candidates": len(pairs),
        "disagreements": sum(expected.flagged != actual.flagged for expected, actual in pairs),
        "mean score difference": round(sum(differences) / len(differences), 4),
        "max score difference": round(max(differences), 4),
    }


if __name__ == "__main__":
    main()
