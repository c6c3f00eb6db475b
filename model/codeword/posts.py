"""The input record type, its size limits and its field mapping."""

from datetime import datetime
from urllib.parse import quote, unquote

import msgspec

MAX_TEXT_CHARS = 2_000_000
MAX_NAME_CHARS = 2_048
"""The maximum length of a post's `id` and of its `source`."""


class Post(msgspec.Struct, frozen=True, omit_defaults=True):
    """A text to scan, identified by `source` and `id`.

    The constructor does not validate its arguments; `parse_post` and `read_posts` do.

    Attributes:
        id: The post's ID, unique within `source`.
        text: The text to scan.
        source: The forum, channel or site of the post, or None if unknown.
        created_at: The creation time, or None if unknown.
        deleted: Whether this record deletes the post. If so, `text` is ignored and the result has
            no flags.
    """

    id: str
    text: str
    source: str | None = None
    created_at: datetime | None = None
    deleted: bool = False

    @property
    def key(self) -> str:
        """The post's key in Kafka and Redis: `<source>:<id>`, with both parts percent-encoded."""
        return f"{quote(self.source or '', safe='')}:{quote(self.id, safe='')}"

    @classmethod
    def from_deleted_key(cls, key: str) -> "Post":
        """Create the deletion record that a tombstone represents.

        Args:
            key: The tombstone's key, in the format of `Post.key`.

        Returns:
            A post with empty `text` and `deleted` set.
        """
        source, _, post_id = key.partition(":")
        return cls(unquote(post_id), "", unquote(source) or None, deleted=True)


class PostFields(msgspec.Struct, frozen=True):
    """The names of the record fields that contain a post's text and ID.

    In JSON, a name may be a dotted path through objects and arrays, such as `data.parts.0.body`.
    """

    text: str = "text"
    id: str = "id"


DEFAULT_FIELDS = PostFields()
