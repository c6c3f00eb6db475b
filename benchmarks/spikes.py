"""Measure spike detection on simulated days of flags with injected tenfold spikes.

python -m benchmarks.spikes
"""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import batched
from typing import NamedTuple

import numpy as np

from codeword import Flag, Result
from codeword_streams.trends.metrics import TrendMetrics
from codeword_streams.trends.processor import ResultRecord, TrendProcessor
from codeword_streams.trends.spike_detector import Spike

_START_TIME = datetime(2027, 1, 4, tzinfo=UTC).timestamp()
_MINUTES_PER_DAY = 24 * 60
_TERM_COUNT, _TERMS_PER_MEANING, _SOURCE_COUNT, _PARTITION_COUNT = 300, 10, 20, 6
_SPIKE_COUNT, _SPIKE_MINUTES = 10, 30
_DUPLICATE_PROBABILITY = 0.05


class SimulatedDay(NamedTuple):
    """One simulated day of result records, and the spikes injected into it."""

    records: list[ResultRecord]
    spike_start_times: dict[int, float]
    """The start of each injected spike, by term index."""

    @classmethod
    def from_seed(cls, seed: int, flags_per_minute: float) -> SimulatedDay:
        """Generate a day from `seed`, with a mean base rate of `flags_per_minute`.

        Term frequencies follow Zipf's law, with a threefold daily cycle and half-hourly drift.
        """
        rng = np.random.default_rng(seed)
        weights = 1 / np.arange(1, _TERM_COUNT + 1)
        daily_cycle = 1 + np.sin(2 * np.pi * np.arange(_MINUTES_PER_DAY) / _MINUTES_PER_DAY) / 2
        drift = rng.lognormal(0, 0.2, (_MINUTES_PER_DAY // 30, _TERM_COUNT)).repeat(30, axis=0)
        rates = flags_per_minute * weights / weights.sum() * daily_cycle[:, None] * drift

        spike_terms = rng.choice(20, _SPIKE_COUNT, replace=False).tolist()
        start_minutes = rng.integers(120, _MINUTES_PER_DAY - _SPIKE_MINUTES, _SPIKE_COUNT).tolist()
        spike_start_times = {}
        for term_index, start_minute in zip(spike_terms, start_minutes, strict=True):
            rates[start_minute : start_minute + _SPIKE_MINUTES, term_index] *= 10
            spike_start_times[term_index] = _START_TIME + 60 * start_minute

        records = []
        flat_indices = np.arange(rates.size).repeat(rng.poisson(rates).ravel())
        for post_index, flat_index in enumerate(flat_indices.tolist()):
            minute, term_index = divmod(flat_index, _TERM_COUNT)
            timestamp = _START_TIME + 60 * (minute + rng.random())
            source = f"source{rng.integers(_SOURCE_COUNT)}"
            result = build_flagged_result(post_index, timestamp, term_index, source)
            record = ResultRecord(result.to_json(), post_index % _PARTITION_COUNT, timestamp)
            records += [record] * (2 if rng.random() < _DUPLICATE_PROBABILITY else 1)
        return cls(records, spike_start_times)

    def evaluate_spikes(self, spikes: Iterable[Spike]) -> tuple[int, int]:
        """Return the number of injected spikes that `spikes` detect, and of false positives.

        An injected spike also raises the counts of its term's meaning and of every source, so
        concurrent spikes in those are not false positives.
        """
        detected_terms, false_positive_count = set[int](), 0
        for spike in spikes:
            matching_terms = [
                term_index
                for term_index, start_time in self.spike_start_times.items()
                if start_time < spike.window_end.timestamp()
                and spike.window_start.timestamp() < start_time + 60 * _SPIKE_MINUTES
                and (spike.kind == "source" or spike.name in _get_term_and_meaning(term_index))
            ]
            false_positive_count += not matching_terms
            detected_terms.update(matching_terms if spike.kind == "term" else ())
        return len(detected_terms), false_positive_count

    def detect_spikes(self) -> list[Spike]:
        """Pass `records` through a `TrendProcessor`, and return the spikes that it detects.

        The order is that of a consumer with a backlog: a long run from each partition in turn.
        """
        processor = TrendProcessor(600, TrendMetrics())
        return [
            spike
            for chunk in batched(self.records, 12_000, strict=False)
            for batch in batched(
                sorted(chunk, key=lambda record: record.partition), 1000, strict=False
            )
            for spike in processor.process_records(batch)[0]
        ]


def build_flagged_result(
    post_index: int, timestamp: float, term_index: int, source: str | None = None
) -> Result:
    """Build the result for post `post_index` at `timestamp`, with one flag on term `term_index`."""
    name, meaning = _get_term_and_meaning(term_index)
    return Result(
        id=str(post_index),
        source=source,
        created_at=datetime.fromtimestamp(timestamp, UTC),
        model="",
        lexicon="",
        flags_omitted=0,
        flags=(Flag(0, 1, name, name, "drug", meaning, 0.9, True, (), ""),),
    )


def _get_term_and_meaning(term_index: int) -> tuple[str, str]:
    return f"term{term_index}", f"meaning{term_index % (_TERM_COUNT // _TERMS_PER_MEANING)}"


def main() -> None:
    """Print the mean detections and false positives over ten days, for two flag rates."""
    for flags_per_minute in (10, 30):
        days = (SimulatedDay.from_seed(seed, flags_per_minute) for seed in range(100, 110))
        detections, false_positives = np.mean(
            [day.evaluate_spikes(day.detect_spikes()) for day in days], axis=0
        )
        report = {
            "flags_per_minute": flags_per_minute,
            "detected_of_10": detections,
            "false_positives_per_day": false_positives,
        }
        print(json.dumps(report))


if __name__ == "__main__":
    main()
