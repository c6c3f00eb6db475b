from itertools import count

import pytest

from tests.support.polling import wait_until

pytestmark = pytest.mark.integration

VALID_LEXICON = "term,category,meanings\nzorb,drug,cocaine\nblick,weapon,pistol\n"


@pytest.fixture
def scan_post(kafka_harness):
    post_ids = count(1)

    def scan_post():
        kafka_harness.produce({"id": (post_id := next(post_ids)), "text": "zorb, blick and snarf"})
        kafka_harness.wait_until_committed(post_id)
        return [
            flag["term"]
            for flag in kafka_harness.read_stored_results().get(f":{post_id}", {}).get("flags", [])
        ]

    kafka_harness.create_topics()
    return scan_post


@pytest.mark.parametrize("process_options", [[], ["--consumers", 1]])
def test_worker_reloads_lexicon_and_thresholds(
    kafka_harness, scan_post, write_file, process_options
):
    lexicon, config = write_file("l.csv", VALID_LEXICON), write_file("c.toml", "threshold = 0\n")
    worker = kafka_harness.start_worker("--lexicon", lexicon, "--config", config, *process_options)
    assert scan_post() == ["zorb", "blick"]
    lexicon.write_text(f"{VALID_LEXICON}snarf,drug,\n")
    wait_until(lambda: worker.read_events("reloaded"))
    assert scan_post() == ["zorb", "blick", "snarf"]
    config.write_text("threshold = { drug = 1, weapon = 0 }\n")
    wait_until(lambda: len(worker.read_events("reloaded")) == 2)
    assert scan_post() == ["blick"]


def test_worker_keeps_last_valid_lexicon_and_reports_failure(kafka_harness, scan_post, write_file):
    lexicon = write_file("l.csv", VALID_LEXICON)
    worker = kafka_harness.start_worker("--lexicon", lexicon, "--threshold", 0)
    assert worker.get_metric("codeword_reload_failed") == 0
    expected_causes = {
        VALID_LEXICON[:32]: "appears truncated",
        f"{VALID_LEXICON}snarf,drugs,\n": "line 4",
        None: "cannot read",
    }
    for content, cause in expected_causes.items():
        lexicon.write_text(content) if content else lexicon.unlink()
        wait_until(
            lambda cause=cause: any(
                cause in event["cause"] for event in worker.read_events("reload failed")
            )
        )
        assert scan_post() == ["zorb", "blick"]
        assert worker.get_metric("codeword_reload_failed") == 1
    lexicon.write_text(VALID_LEXICON)
    wait_until(lambda: worker.get_metric("codeword_reload_failed") == 0)
