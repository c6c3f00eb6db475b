from contextlib import closing

import pytest
from redis import Redis
from redis.connection import Connection

from codeword import Post
from codeword_streams.config import RedisConfig
from codeword_streams.errors import ServiceError
from codeword_streams.retry import RetryPolicy
from codeword_streams.store import indexes
from codeword_streams.store.change import Change
from codeword_streams.store.flag_store import FlagStore, StoredResult
from codeword_streams.store.version import RecordVersion
from tests.support.kafka_records import build_result

pytestmark = pytest.mark.integration


@pytest.fixture
def store(redis):
    with closing(FlagStore(RedisConfig(redis.address), RetryPolicy(0), 1000)) as store:
        store.connect()
        yield store


@pytest.fixture
def client(redis):
    with Redis("127.0.0.1", redis.port, decode_responses=True) as client:
        yield client


def build_change(post_id, offset, categories=("drug",)):
    post = Post(post_id, "ice", "forum")
    result = build_result(post, categories)
    return Change(post.key, b"row", RecordVersion("t/0", offset, 5), result, result.to_json())


def test_write_changes_stores_documented_keys(store, client):
    flagged = build_change("a", 1, ["drug", "weapon"])
    assert store.write_changes([flagged, build_change("b", 2, [])], {}) == {}
    index_names = ["all", "category:drug", "category:weapon", "source:forum"]
    index_keys = ["codeword:record:row", *(f"codeword:latest:{name}" for name in index_names)]
    values = {
        "codeword:post:forum:a": flagged.document.decode(),
        "codeword:version:forum:a": "t/0 1 5",
        "codeword:version:forum:b": "t/0 2 5",
    }
    assert set(client.keys()) == {*index_keys, *values}
    assert client.mget(values) == list(values.values())
    assert all(client.zrange(key, 0, -1) == ["forum:a"] for key in index_keys)
    assert all(0 < client.ttl(key) <= 1000 for key in client.scan_iter())


def test_write_changes_sends_indexes_then_posts_in_one_round_trip(store, monkeypatch):
    requests = []
    send = Connection.send_packed_command

    def record_request(connection, chunks, *args, **kwargs):
        requests.append(b"".join(chunks))
        send(connection, chunks, *args, **kwargs)

    monkeypatch.setattr(Connection, "send_packed_command", record_request)
    store.write_changes([], {})
    store.write_changes([build_change("a", 1), build_change("b", 2)], {})
    [request] = requests
    assert request.rindex(b"ZADD") < request.index(b"EVALSHA")


@pytest.mark.parametrize(("other_offset", "is_superseded"), [(1, False), (2, False), (3, True)])
def test_write_changes_keeps_later_version_after_concurrent_write(
    store, other_offset, is_superseded
):
    change, other_change = build_change("a", 2), build_change("a", other_offset, ["weapon"])
    store.write_changes([other_change], {})
    superseding_results = store.write_changes([build_change("b", 0), change], {})
    latest = other_change if is_superseded else change
    expected = {"forum:a": StoredResult(latest.document, latest.version)}
    assert store.get_stored_results(["forum:a"]) == expected
    assert superseding_results == (expected if is_superseded else {})


def test_write_changes_trims_only_latest_indexes(store, monkeypatch):
    monkeypatch.setattr(indexes, "LATEST_INDEX_SIZE", 2)
    store.write_changes([build_change(post_id, 1) for post_id in "cba"], {})
    assert [result.id for result in store.list_latest_results(None, None, 10)] == ["a", "b"]
    assert store.get_post_keys([b"row"]) == {b"row": {"forum:a", "forum:b", "forum:c"}}


def test_write_changes_reloads_flushed_script(store, client):
    store.write_changes([build_change("a", 1)], {})
    client.script_flush()
    store.write_changes([build_change("b", 2)], {})
    assert client.exists("codeword:post:forum:b")


def test_write_changes_raises_on_index_error_and_can_be_repeated(store, client):
    client.set("codeword:record:row", "not a sorted set")
    with pytest.raises(ServiceError, match="cannot store flags: WRONGTYPE"):
        store.write_changes([build_change("a", 1)], {})
    client.delete("codeword:record:row")
    assert store.write_changes([build_change("a", 1)], {}) == {}
    assert store.get_post_keys([b"row"]) == {b"row": {"forum:a"}}
