"""Order the records of one post."""

from typing import NamedTuple, Self


class RecordVersion(NamedTuple):
    """The position and time of an input record. `str` returns the form that Redis stores."""

    partition_id: str
    """`<topic id>/<partition>`. A topic that is deleted and recreated gets a new topic id."""
    offset: int
    timestamp: int

    def is_before(self, other: Self) -> bool:
        """Compare with `other` by offset within a partition, and by timestamp across partitions."""
        if self.partition_id == other.partition_id:
            return self.offset < other.offset
        return self.timestamp < other.timestamp

    def __str__(self) -> str:
        return " ".join(map(str, self))

    @classmethod
    def from_bytes(cls, value: bytes) -> Self:
        """Parse `value`, which has the form `<partition id> <offset> <timestamp>`."""
        partition_id, offset, timestamp = value.decode().split()
        return cls(partition_id, int(offset), int(timestamp))
