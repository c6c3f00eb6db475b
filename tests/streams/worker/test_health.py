import pytest

from tests.support.fault_injection import build_faulty_command
from tests.support.polling import TIMEOUT_SECONDS, wait_until
from tests.support.posts import CODED_TEXT

pytestmark = pytest.mark.integration


def test_worker_liveness_passes_when_idle_and_fails_when_hung(kafka_harness):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker(
        "--stall-timeout", 8, program=build_faulty_command("hang_in_scoring")
    )
    gauge = "codeword_last_progress_timestamp_seconds"
    start_timestamp = worker.get_metric(gauge)
    wait_until(lambda: worker.get_metric(gauge) > start_timestamp + 9)
    assert worker.get_probe_statuses() == (200, 200)
    kafka_harness.produce({"text": CODED_TEXT})
    wait_until(lambda: worker.get_probe_statuses() == (503, 503))


def test_worker_exits_without_commit_on_scoring_crash(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce({"text": CODED_TEXT})
    worker = kafka_harness.start_worker(program=build_faulty_command("crash_in_scoring"))
    assert worker.process.wait(TIMEOUT_SECONDS) != 0
    assert kafka_harness.count_committed() == 0
    assert "smoked" not in worker.log_path.read_text()


def test_worker_scores_batch_longer_than_poll_interval_once(kafka_harness):
    kafka_harness.create_topics()
    kafka_harness.produce(*({"id": index, "text": CODED_TEXT} for index in range(14)))
    worker = kafka_harness.start_worker(
        "--stall-timeout", 8, program=build_faulty_command("delay_scoring")
    )
    kafka_harness.wait_until_committed(14)
    assert len(kafka_harness.read_results()) == 14
    assert worker.get_metric("codeword_lost_batches_total") == 0
