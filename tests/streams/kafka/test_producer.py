from threading import Event
from unittest.mock import Mock

import pytest
from kafka.errors import (
    KafkaTimeoutError,
    MessageSizeTooLargeError,
    NotEnoughReplicasError,
    RecordListTooLargeError,
)

from codeword_streams.config import KafkaSecurityConfig
from codeword_streams.errors import BatchLostError
from codeword_streams.kafka.clients import KafkaClientFactory
from codeword_streams.kafka.producer import (
    Message,
    Producer,
    find_oversized_index,
    select_messages_to_resend,
)
from codeword_streams.kafka.transactional_producer import TransactionalProducer
from codeword_streams.retry import RetryPolicy

TOO_LARGE, UNAVAILABLE = MessageSizeTooLargeError(), NotEnoughReplicasError()
MESSAGES = [Message(b"a", b"1"), Message(b"b", b"2" * 9), Message(b"a", b"3")]


def build_future(error=None):
    return Mock(is_done=True, get=Mock(side_effect=error))


def build_client_factory(futures):
    """Return a factory whose one mock client returns `futures` from its first sends."""
    remaining_futures = iter(futures)
    client = Mock(send=Mock(side_effect=lambda *_: next(remaining_futures, build_future())))
    retry_policy = RetryPolicy(60, Mock(Event, is_set=lambda: False))
    client_factory = KafkaClientFactory("127.0.0.1", KafkaSecurityConfig(), retry_policy)
    client_factory.create_producer = Mock(return_value=client)
    return client_factory, client


def list_sent_indices(client):
    values = [message.value for message in MESSAGES]
    return [values.index(call.args[1]) for call in client.send.mock_calls]


@pytest.mark.parametrize(
    ("keys", "failed_indices", "expected"),
    [
        ([b"a", b"b"], [], []),
        ([b"a", b"b", b"c"], [1], [1]),
        ([b"a", b"b", b"a", b"a"], [0], [0, 2, 3]),
        ([b"a", b"a", b"a"], [1], [1, 2]),
        ([b"a", b"b", b"b", b"a", b"c"], [1, 0], [0, 1, 2, 3]),
        ([None, None], [0], [0]),
    ],
)
def test_select_messages_to_resend_preserves_order_per_key(keys, failed_indices, expected):
    messages = {index: Message(key, b"%d" % index) for index, key in enumerate(keys)}
    selected = select_messages_to_resend(messages, failed_indices)
    assert list(selected.items()) == [(index, messages[index]) for index in expected]


@pytest.mark.parametrize(
    ("failures", "expected"),
    [
        ({}, None),
        ({0: UNAVAILABLE, 1: UNAVAILABLE}, None),
        ({0: TOO_LARGE}, 0),
        ({0: TOO_LARGE, 1: TOO_LARGE, 2: TOO_LARGE}, 1),
        ({0: RecordListTooLargeError(), 1: UNAVAILABLE}, 1),
        ({1: TOO_LARGE, 3: TOO_LARGE}, 3),
    ],
)
def test_find_oversized_index_selects_largest_failed_message(failures, expected):
    messages = [*MESSAGES, Message(None, None, [("header", b"value")])]
    assert find_oversized_index(failures, messages) == expected


@pytest.mark.parametrize(
    ("errors", "resent_indices", "oversized_indices"),
    [
        ([None, None, None], [], set()),
        ([None, UNAVAILABLE, None], [1], set()),
        ([UNAVAILABLE, None, None], [0, 2], set()),
        ([None, KafkaTimeoutError(), None], [1], set()),
        ([TOO_LARGE, TOO_LARGE, TOO_LARGE], [0, 2], {1}),
        ([TOO_LARGE, TOO_LARGE, None, TOO_LARGE], [0, 2, 2], {0, 1}),
    ],
)
def test_producer_resends_after_failure(errors, resent_indices, oversized_indices):
    client_factory, client = build_client_factory(map(build_future, errors))
    assert Producer(client_factory).send_batch("flags", MESSAGES) == oversized_indices
    assert list_sent_indices(client) == [0, 1, 2, *resent_indices]


def test_producer_does_not_resend_pending_message():
    pending_future = Mock(is_done=False, get=Mock(side_effect=[KafkaTimeoutError(), None]))
    client_factory, client = build_client_factory([pending_future])
    assert Producer(client_factory).send_batch("flags", MESSAGES) == set()
    assert list_sent_indices(client) == [0, 1, 2]
    assert pending_future.get.call_count == 2


@pytest.mark.parametrize(
    ("error", "resent_indices", "oversized_indices"),
    [(UNAVAILABLE, [0, 1, 2], set()), (TOO_LARGE, [0, 2], {1})],
)
def test_transactional_producer_aborts_then_omits_oversized_message(
    error, resent_indices, oversized_indices
):
    client_factory, client = build_client_factory([build_future(error)] * 3)
    producer = TransactionalProducer(client_factory, "group")
    with pytest.raises(BatchLostError, match="cannot write to 'flags'"):
        producer.send_batch("flags", MESSAGES)
    assert not producer.commit_transaction({}, None)
    assert producer.send_batch("flags", MESSAGES) == oversized_indices
    assert list_sent_indices(client) == [0, 1, 2, *resent_indices]
    assert producer.commit_transaction({}, None)
    assert producer.send_batch("flags", MESSAGES) == set()
