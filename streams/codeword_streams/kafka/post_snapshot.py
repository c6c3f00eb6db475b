"""Read the texts of the posts that a topic received in a time range."""

from collections import defaultdict
from contextlib import closing
from datetime import datetime
from itertools import chain

import structlog

from codeword import BadRecordError, InputError, PostFields
from codeword.discovery import MAX_CORPUS_CHARS
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.kafka.serialization import decode_record, format_record_id
from codeword_streams.kafka.topic_reader import find_offset_at_time, read_to_end

log = structlog.get_logger()


def read_texts_in_range(
    client_factory: KafkaClientFactory,
    topic: str,
    start_time: datetime,
    end_time: datetime | None,
    fields: PostFields,
) -> list[str]:
    """Return each post's last text in `topic` from `start_time` until `end_time`, exclusive.

    A post that was deleted afterwards is omitted, even if the deletion is after `end_time`.
    """
    start_ms = start_time.timestamp() * 1000
    end_ms = end_time.timestamp() * 1000 if end_time else float("inf")
    texts: dict[str, str] = {}
    post_keys_by_record_key: defaultdict[bytes | None, list[str]] = defaultdict(list)
    char_count = 0
    with closing(client_factory.create_consumer()) as consumer:
        # Timestamps need not be monotonic, so no offset marks the end of the range.
        batches = read_to_end(
            client_factory,
            consumer,
            topic,
            lambda partition, end: find_offset_at_time(consumer, partition, start_time, end),
        )
        for record in chain.from_iterable(batches):
            is_in_range = start_ms <= record.timestamp < end_ms
            try:
                _, _, post, post_key, is_deletion = decode_record(record, "", fields)
            except BadRecordError as error:
                if is_in_range:
                    log.warning("skipped", record=format_record_id(record), cause=str(error))
                continue
            if is_deletion:
                for key in [post_key] if post_key else post_keys_by_record_key.pop(record.key, []):
                    texts.pop(key, None)
            elif post and post_key and is_in_range:
                if (char_count := char_count + len(post.text)) > MAX_CORPUS_CHARS:
                    raise InputError(
                        f"the posts in the time range exceed {MAX_CORPUS_CHARS:,} characters; "
                        "specify a shorter range"
                    )
                texts[post_key] = post.text
                post_keys_by_record_key[record.key].append(post_key)
    return list(texts.values())
