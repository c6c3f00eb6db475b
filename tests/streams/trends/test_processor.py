from itertools import count

import pytest
from msgspec.structs import replace

from benchmarks.spikes import SimulatedDay, build_flagged_result
from codeword_streams.trends import watermark
from codeword_streams.trends.metrics import TrendMetrics
from codeword_streams.trends.processor import ResultRecord, TrendProcessor

START_TIME = 1_800_000_000
WINDOW_SECONDS = 600
_post_ids = count()


def create_records(window_indices, posts_per_window=4, term=0, partition=0, source=None):
    """Return records of distinct posts that flag `term`, in each window of `window_indices`."""
    event_times = [START_TIME + window_index * WINDOW_SECONDS for window_index in window_indices]
    return [
        ResultRecord(
            build_flagged_result(next(_post_ids), event_time, term, source).to_json(),
            partition,
            event_time,
        )
        for event_time in event_times
        for _ in range(posts_per_window)
    ]


@pytest.fixture
def metrics():
    return TrendMetrics()


@pytest.fixture
def processor(metrics):
    return TrendProcessor(WINDOW_SECONDS, metrics)


def detect_spikes(processor, records):
    spikes, _ = processor.process_records(records)
    return [(spike.kind, spike.count) for spike in spikes]


@pytest.mark.slow
def test_processor_detects_injected_spikes_without_false_positives():
    day = SimulatedDay.from_seed(seed=0, flags_per_minute=30)

    detected_count, false_positive_count = day.evaluate_spikes(day.detect_spikes())

    assert detected_count >= 9
    assert false_positive_count == 0


def test_processor_reports_spike_once_for_each_dimension(processor):
    processor.process_records(create_records(range(12), source="a"))

    assert detect_spikes(processor, create_records([12], 40, source="a")) == [
        ("meaning", 40),
        ("source", 40),
        ("term", 40),
    ]
    assert detect_spikes(processor, create_records([12, 13, 14], 40, source="a")) == []


def test_processor_counts_duplicates_once_and_subtracts_retraction(processor, metrics):
    result = build_flagged_result(-1, START_TIME, term_index=7)
    record = ResultRecord(result.to_json(), 0, 2e9)
    retraction = ResultRecord(replace(result, flags=()).to_json(), 0, 2e9)

    def get_term_post_count():
        return metrics.registry.get_sample_value("codeword_trends_term_posts", {"term": "term7"})

    _, entries = processor.process_records([record] * 50)
    assert len(entries) == get_term_post_count() == 1
    _, [tombstone] = processor.process_records([retraction])
    assert (tombstone.value, get_term_post_count()) == (None, 0)


def test_processor_ignores_stream_start_and_outage_end(processor):
    sparse_records = create_records(range(10), 1, term=1)
    dense_records = [
        record for term in (0, 2, 3) for record in create_records([10, 11, 40, 41], 30, term=term)
    ]

    assert detect_spikes(processor, sparse_records + dense_records) == []


def test_changelog_entry_format_is_stable(processor):
    record = ResultRecord(build_flagged_result(1, START_TIME, 7, "forum").to_json(), 3, START_TIME)

    _, [entry] = processor.process_records([record])

    assert entry == (
        3,
        "b8190b909f5339fff613",
        b'[1800000000.0,[["meaning","meaning7"],["source","forum"],["term","term7"]]]',
    )


def test_restore_events_rebuilds_counts_without_repeating_spikes(processor):
    history = create_records(range(12)) + create_records(range(12), term=1)
    history += create_records([12], 40, term=1)
    _, entries = processor.process_records(history)
    restored_processor = TrendProcessor(WINDOW_SECONDS, TrendMetrics())

    restored_processor.restore_events((entry.post_hash, entry.value) for entry in entries)

    assert restored_processor.process_records(history) == ([], [])
    new_records = create_records([12], 1, term=1) + create_records([12], 40)
    assert detect_spikes(restored_processor, new_records) == [("meaning", 40), ("term", 40)]


def test_eviction_follows_slowest_partition_and_ignores_outlier_timestamps(processor, monkeypatch):
    monkeypatch.setattr(watermark.time, "monotonic", lambda: 1.0)
    processor.process_records(create_records(range(12), 10))
    monkeypatch.setattr(watermark.time, "monotonic", lambda: 61.0)
    outliers = create_records([10**5], 3)
    fast_partition_records = create_records([500], 200, partition=1)

    processor.process_records([*create_records([12], 1), *outliers, *fast_partition_records])
    assert detect_spikes(processor, create_records([12], 99)) == [("meaning", 100), ("term", 100)]
    processor.process_records(create_records([500], 200))
    assert processor.process_records(create_records([12], 99)) == ([], [])
    assert len(processor._window_counts._events) == 403


def test_processor_skips_invalid_records_and_bounds_label_cardinality(processor, metrics):
    sources = [f"source{index}" for index in range(300)]
    invalid_records = [ResultRecord(b"{", 0, 0), ResultRecord(None, 0, 0)]
    processor.process_records(invalid_records + create_records(range(12), 200))

    spikes, _ = processor.process_records(
        [record for source in sources for record in create_records([12], 9, source=source)]
    )
    metrics.record_spikes(spikes)

    assert metrics.registry.get_sample_value("codeword_trends_unreadable_total") == 2
    assert len(spikes) > 300
    assert sum(len(family.samples) for family in metrics.registry.collect()) < 100
