import pytest

from tests.support.fault_injection import build_faulty_command
from tests.support.polling import wait_until
from tests.support.posts import CODED_TEXT

pytestmark = pytest.mark.integration


def test_worker_completes_slow_rejoin_after_partitions_are_added(kafka_harness):
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker(program=build_faulty_command("delay_group_join"))
    wait_until(lambda: worker.read_events("assigned"))

    kafka_harness.add_partitions(kafka_harness.input_topic, 2)
    kafka_harness.produce({"text": CODED_TEXT}, partition=1)

    kafka_harness.wait_until_committed(1)
    assert worker.read_events("assigned")[-1]["partitions"] == [0, 1]
