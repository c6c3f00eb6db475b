"""Store the latest result of each flagged post in Redis, with the version of its input record."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import batched
from typing import Any, NamedTuple

import msgspec
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

from codeword import InputError, Result
from codeword_streams.config import RedisConfig, WorkerConfig
from codeword_streams.retry import RetryPolicy, Service
from codeword_streams.store.change import Change
from codeword_streams.store.indexes import (
    RECORD_INDEX_PREFIX,
    get_latest_index_key,
    queue_index_updates,
)
from codeword_streams.store.version import RecordVersion

_POST_PREFIX = "codeword:post:"
# A version key outlives a retraction, so that a late duplicate cannot restore the flags.
_VERSION_PREFIX = "codeword:version:"
_MIN_LOOKUP_SIZE = 100

_COMPARE_AND_SET_SCRIPT = """
local post_key, version_key = KEYS[1], KEYS[2]
local expected, version, document, ttl = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local actual = redis.call('GET', version_key) or ''
if actual ~= expected and actual ~= version then return 0 end
redis.call('SET', version_key, version, 'EX', ttl)
if document == '' then
    redis.call('DEL', post_key)
else
    redis.call('SET', post_key, document, 'EX', ttl)
end
return 1
"""


class StoredResult(NamedTuple):
    """What Redis stores for one post."""

    document: bytes | None
    """The result as JSON, or None if the post is not flagged."""
    version: RecordVersion | None
    """None if Redis evicted the version key but not the document."""


class FlagStore:
    """A Redis client that reads results, and writes them with optimistic locking."""

    def __init__(
        self,
        config: RedisConfig,
        retry_policy: RetryPolicy,
        ttl_seconds: int = WorkerConfig.ttl_seconds,
    ) -> None:
        url = config.url if "://" in config.url else f"redis://{config.url}"
        if config.ca and not url.startswith("rediss://"):
            raise InputError("--redis-ca requires a --redis URL that starts with rediss://")
        overrides = {"password": config.password, "ssl_ca_certs": config.ca and str(config.ca)}
        options: dict[str, Any] = {name: value for name, value in overrides.items() if value}
        try:
            # The client's own retries are not logged, so `retry_policy` replaces them.
            self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 0), **options)
            connection: Any = self._redis.connection_pool.make_connection()
        except ValueError, TypeError:  # their messages may contain a password
            raise InputError("--redis must be a URL of the form redis://host:6379/0") from None
        address = getattr(connection, "path", None) or f"{connection.host}:{connection.port}"
        self.service = Service("Redis", address, RedisError)
        self.retry_policy = retry_policy
        self._script_sha = self._redis.register_script(_COMPARE_AND_SET_SCRIPT).sha
        self._ttl_seconds = ttl_seconds

    def connect(self) -> None:
        """Ping Redis, retrying under `retry_policy`."""
        self.retry_policy.call_with_retry(self.service, "connect", self._redis.ping)

    def get_post_keys(self, record_keys: Sequence[bytes]) -> dict[bytes, set[str]]:
        """Map each Kafka key in `record_keys` to the keys of the posts flagged under it."""

        def queue_lookups(pipeline: Pipeline) -> None:
            for record_key in record_keys:
                pipeline.zrangebyscore(RECORD_INDEX_PREFIX + record_key, time.time(), "+inf")

        replies = self._execute_pipeline("look up posts", queue_lookups)
        return {
            record_key: {member.decode() for member in members}
            for record_key, members in zip(record_keys, replies, strict=True)
        }

    def get_stored_results(self, post_keys: Sequence[str]) -> dict[str, StoredResult]:
        """Return the entries for `post_keys`, omitting posts with no document and no version.

        One MGET is faster than EXISTS for each post, even for a caller that needs no documents.
        """
        if not post_keys:
            return {}
        keys = [prefix + key for key in post_keys for prefix in (_POST_PREFIX, _VERSION_PREFIX)]
        [values] = self._execute_pipeline("look up posts", lambda pipeline: pipeline.mget(keys))
        return {
            key: StoredResult(document, version and RecordVersion.from_bytes(version))
            for key, document, version in zip(post_keys, values[::2], values[1::2], strict=True)
            if document or version
        }

    def list_latest_results(
        self, category: str | None, source: str | None, limit: int
    ) -> list[Result]:
        """Return up to `limit` results that match `category` and `source`, newest first.

        An index still lists a post that was retracted or edited, so each result is checked here.
        """
        index_key = get_latest_index_key(category, source)
        [post_keys] = self._execute_pipeline(
            "list flags", lambda pipeline: pipeline.zrange(index_key, 0, -1)
        )
        results: list[Result] = []
        for keys in batched(reversed(post_keys), max(limit, _MIN_LOOKUP_SIZE), strict=False):
            for stored in self.get_stored_results([key.decode() for key in keys]).values():
                result = stored.document and msgspec.json.decode(stored.document, type=Result)
                if result and any(category in (None, flag.category) for flag in result.flags):
                    results.append(result)
                    if len(results) == limit:
                        return results
        return results

    def write_changes(
        self, changes: Iterable[Change], stored_results: Mapping[str, StoredResult]
    ) -> dict[str, StoredResult]:
        """Store each post's last change in `changes`, and return the entries that supersede any.

        `stored_results` comes from `get_stored_results`. If another worker has written a post
        since, its change is retried, unless the stored version is now the later one.
        """
        unindexed = list(changes)
        pending = {change.post_key: change for change in unindexed}
        superseding_results = {}
        while pending:
            pending = self._compare_and_set(pending, stored_results, unindexed)
            unindexed = []
            stored_results = self.get_stored_results(list(pending))
            for key, stored in stored_results.items():
                if stored.version and pending[key].version.is_before(stored.version):
                    superseding_results[key] = stored
                    del pending[key]
        return superseding_results

    def close(self) -> None:
        """Close the connections to Redis."""
        self._redis.close()

    def _compare_and_set(
        self,
        changes: Mapping[str, Change],
        expected_results: Mapping[str, StoredResult],
        unindexed: Sequence[Change],
    ) -> dict[str, Change]:
        """Index `unindexed`, then write `changes`, in one round trip.

        Return the changes that were not written, because their post's version differs from that
        in `expected_results`.
        """

        def queue_writes(pipeline: Pipeline) -> None:
            # Indexes go first, so that a tombstone can find every stored post.
            queue_index_updates(pipeline, unindexed, self._ttl_seconds)
            # Calling a registered script would add a round trip for SCRIPT EXISTS.
            pipeline.script_load(_COMPARE_AND_SET_SCRIPT)
            for key, change in changes.items():
                expected = expected_results[key].version if key in expected_results else None
                document = change.document if change.result.flags else b""
                keys = (_POST_PREFIX + key, _VERSION_PREFIX + key)
                arguments = (str(expected or ""), str(change.version), document, self._ttl_seconds)
                pipeline.evalsha(self._script_sha, len(keys), *keys, *arguments)

        replies = self._execute_pipeline("store flags", queue_writes)[-len(changes) :]
        return {
            key: change
            for (key, change), was_written in zip(changes.items(), replies, strict=True)
            if not was_written
        }

    def _execute_pipeline(
        self, operation: str, queue_commands: Callable[[Pipeline], object]
    ) -> list[Any]:
        def execute_once() -> list[Any]:
            pipeline = self._redis.pipeline(transaction=False)
            queue_commands(pipeline)
            # With `raise_on_error`, the message would quote the failed command, and so a post.
            replies: list[Any] = pipeline.execute(raise_on_error=False)
            for reply in replies:
                if isinstance(reply, RedisError):
                    raise reply
            return replies

        return self.retry_policy.call_with_retry(self.service, operation, execute_once)
