import msgspec
import pytest

from benchmarks.spikes import SimulatedDay, build_flagged_result
from codeword_streams.trends.spike_detector import Spike
from scripts.services import find_free_port
from tests.support.cli import run_cli
from tests.support.polling import TIMEOUT_SECONDS, wait_until

# One post in each of ten windows, then twenty in the next.
EVENT_TIMES = [1_700_000_400 + 600 * window_index for window_index in [*range(10), *[10] * 20]]
SPIKING_RESULTS = [
    build_flagged_result(post_id, event_time, term_index=0).to_json()
    for post_id, event_time in enumerate(EVENT_TIMES)
]


def read_spikes(kafka_harness):
    """Return the published spikes, deduplicated by key."""
    values_by_key = {
        record.key: record.value for record in kafka_harness.read_topic(kafka_harness.trends_topic)
    }
    return [msgspec.json.decode(value, type=Spike) for value in values_by_key.values()]


def count_committed_results(kafka_harness):
    return kafka_harness.count_committed(
        f"{kafka_harness.group}-trends", kafka_harness.output_topic
    )


def wait_until_committed(kafka_harness, expected_count):
    wait_until(lambda: count_committed_results(kafka_harness) == expected_count)


@pytest.mark.integration
def test_trends_publishes_same_spikes_after_crash(kafka_harness):
    day = SimulatedDay.from_seed(seed=1, flags_per_minute=6)
    midpoint = len(day.records) // 2
    kafka_harness.create_topics(partition_count=2)

    def produce_records(records):
        for partition in range(2):
            values = [record.value for record in records if record.partition % 2 == partition]
            kafka_harness.produce(*values, topic=kafka_harness.output_topic, partition=partition)

    produce_records(day.records[:midpoint])
    first_process = kafka_harness.start_trends()
    wait_until(lambda: first_process.get_metric("codeword_trends_results_total"))
    first_process.process.kill()
    produce_records(day.records[midpoint:])
    kafka_harness.start_trends()
    wait_until_committed(kafka_harness, len(day.records))

    detected_count, false_positive_count = day.evaluate_spikes(read_spikes(kafka_harness))
    assert (detected_count, false_positive_count) == day.evaluate_spikes(day.detect_spikes())
    assert detected_count >= 5


@pytest.mark.integration
def test_trends_restores_counts_after_restart_with_added_partition(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce(*SPIKING_RESULTS[:15], topic=kafka_harness.output_topic)
    first_process = kafka_harness.start_trends()
    wait_until_committed(kafka_harness, 15)
    assert (first_process.stop(), read_spikes(kafka_harness)) == (0, [])
    assert len(kafka_harness.read_topic(f"{kafka_harness.group}-trends-sightings-changelog")) == 15

    kafka_harness.add_partitions(kafka_harness.output_topic, 2)
    kafka_harness.produce(*SPIKING_RESULTS[13:], topic=kafka_harness.output_topic, partition=1)
    second_process = kafka_harness.start_trends()
    wait_until_committed(kafka_harness, 32)

    spikes = {(spike.kind, spike.name, spike.count) for spike in read_spikes(kafka_harness)}
    assert spikes == {("term", "term0", 20), ("meaning", "meaning0", 20)}
    assert second_process.get_metric("codeword_trends_spikes_total", kind="term") == 1


@pytest.mark.integration
def test_trends_exits_without_committing_when_spike_publish_fails(kafka_harness):
    kafka_harness.create_topics(max_bytes={kafka_harness.trends_topic: 80})
    kafka_harness.produce(*SPIKING_RESULTS, topic=kafka_harness.output_topic)

    trends = kafka_harness.start_trends()

    assert trends.process.wait(TIMEOUT_SECONDS) == 3
    assert count_committed_results(kafka_harness) == 0


def test_trends_reports_missing_extra():
    completed_process = run_cli("trends", "--brokers", f"127.0.0.1:{find_free_port()}")

    assert completed_process.returncode == 2
    assert "'trends' extra" in completed_process.stderr
