"""Select the results of a batch to publish and store: flags, and retractions of earlier flags."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from codeword import Detector, Post, Result
from codeword_streams.kafka.serialization import DecodedRecord
from codeword_streams.store.change import Change
from codeword_streams.store.flag_store import StoredResult


class DetectedChange(NamedTuple):
    """A change, and the input record that caused it."""

    record: ConsumerRecord
    change: Change
    should_publish: bool
    """False if only Redis needs the new version, because the post has no flags to retract."""


def detect_changes(
    decoded_records: Sequence[DecodedRecord],
    results: Iterable[Result],
    stored_results: Mapping[str, StoredResult],
    stored_post_keys: Mapping[bytes, set[str]],
    detector: Detector,
) -> Iterator[DetectedChange]:
    """Yield the changes that `decoded_records` make to `stored_results`, in order.

    `results` has one result for each record that is not a tombstone. `stored_post_keys` maps each
    tombstone's key to its flagged posts, and `detector` builds their retractions. A post may be
    flagged, edited and deleted in one batch.
    """
    current_results = dict(stored_results)
    post_keys_by_record_key = defaultdict(
        set, {record_key: set(post_keys) for record_key, post_keys in stored_post_keys.items()}
    )
    get_next_result = iter(results).__next__
    for record, version, _, post_key, is_deletion in decoded_records:
        if post_key is None:
            keyed_results = [
                (key, detector.build_result(Post.from_deleted_key(key)))
                for key in sorted(post_keys_by_record_key[record.key])
            ]
        else:
            keyed_results = [(post_key, get_next_result())]
        for key, result in keyed_results:
            current = current_results.get(key)
            if not (current or result.flags or is_deletion):
                continue
            if current and current.version and version.is_before(current.version):
                continue
            # If a record is redelivered, its first retraction may not have reached the topic.
            retracts = current is not None and (
                bool(current.document) or current.version == version
            )
            change = Change(key, record.key, version, result, result.to_json())
            yield DetectedChange(record, change, should_publish=bool(result.flags) or retracts)
            current_results[key] = StoredResult(change.document if result.flags else None, version)
            if result.flags:
                post_keys_by_record_key[record.key].add(key)
