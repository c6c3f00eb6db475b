"""The unit that the worker publishes and stores."""

from typing import NamedTuple

from codeword import Result
from codeword_streams.store.version import RecordVersion


class Change(NamedTuple):
    """The new result of one post. A result without flags is a retraction."""

    post_key: str
    record_key: bytes | None
    version: RecordVersion
    result: Result
    document: bytes
    """`result` as JSON."""
