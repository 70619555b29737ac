"""The records that every source hands to the pipeline."""

import msgspec
import xxhash


class Post(msgspec.Struct, gc=False):
    """A post. Its strings hold no NUL and no lone surrogate, which databases refuse.

    Two records are copies of one post when they share `key` and the minute of `time`.
    """

    key: int
    id: str
    text: str
    time: int
    """Unix seconds at which the post was first made; an edit keeps it."""
    source: str = ""
    author: str = ""
    region: str = ""
    """As `regions.region_id` spells it."""
    lang: str = ""
    url: str = ""
    edited: int = 0
    """Unix seconds of the last edit, or 0. Of two copies, the later edit wins."""


class Deletion(msgspec.Struct, gc=False):
    """The source has deleted the post with this key."""

    key: int


class Rejected(msgspec.Struct, gc=False):
    """A record that cannot be read: where it stood, why, and how it began."""

    place: str
    reason: str
    excerpt: str = ""
    id: str | None = None
    """Its own id, if that much could be read. It is not stored."""


class Skipped(msgspec.Struct, gc=False):
    """A well-formed record that is no post, such as a like or a member joining."""


Record = Post | Deletion | Rejected | Skipped


def post_key(scope: str, post_id: str) -> int:
    """Hash an id, with the source or platform in which it is unique, to 63 bits."""
    return xxhash.xxh3_64_intdigest(f"{scope}\0{post_id}".encode()) >> 1
