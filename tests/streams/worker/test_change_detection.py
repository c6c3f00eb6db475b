from types import SimpleNamespace

import pytest

from codeword import PostFields
from codeword_streams.kafka.serialization import decode_record
from codeword_streams.store.flag_store import StoredResult
from codeword_streams.store.version import RecordVersion
from codeword_streams.worker.change_detection import detect_changes
from tests.support.kafka_records import TIMESTAMP_MS, build_record, build_result

FIRST_OFFSET = 10
RECORD_KEY = b"row"
FLAGGED = {"id": "a", "text": "coded"}
CLEAN = {"id": "a", "text": "literal"}
DELETED = {"id": "a", "deleted": True}
TOMBSTONE = None

# Whether the change has flags, and whether it is published.
FLAG = (True, True)
RETRACTION = (False, True)
VERSION_ONLY = (False, False)


def build_stored(offset, document=b"{}", partition=0, timestamp=TIMESTAMP_MS):
    return StoredResult(document, RecordVersion(f"topic/{partition}", offset, timestamp))


def run_detection(values, stored_results, stored_post_keys):
    decoded_records = [
        decode_record(build_record(value, RECORD_KEY, offset=offset), "topic", PostFields())
        for offset, value in enumerate(values, FIRST_OFFSET)
    ]
    results = [
        build_result(decoded.post, ["drug"] if decoded.post.text == "coded" else [])
        for decoded in decoded_records
        if decoded.post
    ]
    detector = SimpleNamespace(build_result=build_result)
    return list(
        detect_changes(decoded_records, results, stored_results, stored_post_keys, detector)
    )


CASES = {
    "new flag": ([FLAGGED], None, [FLAG]),
    "never flagged": ([CLEAN], None, []),
    "flagged edit": ([FLAGGED], build_stored(9), [FLAG]),
    "clean edit": ([CLEAN], build_stored(9), [RETRACTION]),
    "clean edit after retraction": ([CLEAN], build_stored(9, None), [VERSION_ONLY]),
    "flagged edit after retraction": ([FLAGGED], build_stored(9, None), [FLAG]),
    "clean edit with evicted version": ([CLEAN], StoredResult(b"{}", None), [RETRACTION]),
    "deletion": ([DELETED], build_stored(9), [RETRACTION]),
    "deletion of unflagged post": ([DELETED], None, [VERSION_ONLY]),
    "tombstone": ([TOMBSTONE], build_stored(9), [RETRACTION]),
    "tombstone of unknown key": ([TOMBSTONE], None, []),
    "duplicate flag": ([FLAGGED], build_stored(10), [FLAG]),
    "duplicate clean edit": ([CLEAN], build_stored(10, None), [RETRACTION]),
    "duplicate tombstone": ([TOMBSTONE], build_stored(10, None), [RETRACTION]),
    "stale flag": ([FLAGGED], build_stored(11, None), []),
    "stale clean edit": ([CLEAN], build_stored(11), []),
    "stale deletion": ([DELETED], build_stored(11), []),
    "stale tombstone": ([TOMBSTONE], build_stored(11), []),
    "stale across partitions": ([CLEAN], build_stored(0, b"{}", 1, TIMESTAMP_MS + 1), []),
    "newer across partitions": ([CLEAN], build_stored(99, b"{}", 1, 0), [RETRACTION]),
    "flag then edit": ([FLAGGED, FLAGGED], None, [FLAG, FLAG]),
    "flag then tombstone": ([FLAGGED, TOMBSTONE], None, [FLAG, RETRACTION]),
    "flag, clean edit, deletion": (
        [FLAGGED, CLEAN, DELETED],
        None,
        [FLAG, RETRACTION, VERSION_ONLY],
    ),
    "flag, deletion, flag": ([FLAGGED, DELETED, FLAGGED], None, [FLAG, RETRACTION, FLAG]),
    "two tombstones": ([TOMBSTONE, TOMBSTONE], build_stored(9), [RETRACTION, VERSION_ONLY]),
    "stale then duplicate": ([FLAGGED, CLEAN], build_stored(11, None), [RETRACTION]),
}


@pytest.mark.parametrize(("values", "stored", "expected"), CASES.values(), ids=CASES)
def test_detect_changes_classifies_records_of_one_post(values, stored, expected):
    stored_results = {":a": stored} if stored else {}
    changes = run_detection(values, stored_results, {RECORD_KEY: set(stored_results)})
    actual = [(bool(change.result.flags), should_publish) for _, change, should_publish in changes]
    assert actual == expected
    for record, change, _ in changes:
        assert (change.post_key, change.record_key) == (":a", RECORD_KEY)
        assert change.version == ("topic/0", record.offset, TIMESTAMP_MS)
        assert change.document == change.result.to_json()


def test_detect_changes_tombstone_retracts_every_post_under_its_key():
    values = [FLAGGED | {"id": "c"}, CLEAN, TOMBSTONE, FLAGGED | {"id": "d"}]
    changes = run_detection(values, {"s:b": build_stored(1)}, {RECORD_KEY: {"s:b"}})
    actual = [
        (change.result.source, change.result.id, len(change.result.flags))
        for _, change, _ in changes
    ]
    assert actual == [(None, "c", 1), (None, "c", 0), ("s", "b", 0), (None, "d", 1)]


def test_detect_changes_does_not_mutate_its_arguments():
    stored_results, stored_post_keys = {}, {RECORD_KEY: set()}
    run_detection([FLAGGED], stored_results, stored_post_keys)
    assert (stored_results, stored_post_keys) == ({}, {RECORD_KEY: set()})
