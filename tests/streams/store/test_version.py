import pytest

from codeword_streams.store.version import RecordVersion


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        pytest.param(("t/0", 1, 9), ("t/0", 2, 5), True, id="lower offset, later timestamp"),
        pytest.param(("t/0", 2, 5), ("t/0", 1, 9), False, id="higher offset, earlier timestamp"),
        pytest.param(("t/0", 1, 5), ("t/0", 1, 5), False, id="equal"),
        pytest.param(("t/0", 9, 5), ("t/1", 1, 6), True, id="other partition, earlier"),
        pytest.param(("t/0", 1, 6), ("t/1", 9, 5), False, id="other partition, later"),
        pytest.param(("t/0", 1, 5), ("t/1", 9, 5), False, id="other partition, same timestamp"),
        pytest.param(("new/0", 0, 6), ("old/0", 9, 5), False, id="recreated topic"),
    ],
)
def test_record_version_ordering(left, right, expected):
    assert RecordVersion(*left).is_before(RecordVersion(*right)) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b"4f2a-9c/3 17 1700000000000", ("4f2a-9c/3", 17, 1_700_000_000_000)),
        (b"replayed 5 5", ("replayed", 5, 5)),
        (b"posts/0 0 -1", ("posts/0", 0, -1)),
    ],
)
def test_record_version_round_trips_stored_format(value, expected):
    version = RecordVersion.from_bytes(value)
    assert version == expected
    assert str(version).encode() == value


@pytest.mark.parametrize("value", [b"", b"t/0 1", b"t/0 1 2 3", b"t/0 one 2"])
def test_record_version_rejects_malformed_value(value):
    with pytest.raises(ValueError, match=r"unpack|invalid literal"):
        RecordVersion.from_bytes(value)
