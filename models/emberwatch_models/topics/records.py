"""What goes into the tracker and what comes out."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Document:
    """A post. `time` is in any unit; `source` tells one channel's boilerplate from another's."""

    text: str
    time: float = 0.0
    source: str = ""


@dataclass(frozen=True, slots=True)
class Topic:
    """A topic as it stood in one slice."""

    id: int
    words: tuple[tuple[str, float], ...]  # best first; the weights add up to 1
    posts: int  # in this slice, reposts included
    strength: float  # its share of the slice's posts
    typical: tuple[int, ...]  # indices into the slice, most typical first, no two alike


@dataclass(frozen=True, slots=True)
class Event:
    """A turn in a topic's life. Each id has one birth or split, and at most one end or merge.

    birth: `topic` is new; `other`, if set, is the topic that turned into it.
    split: `topic` is new, and branched off `other`, which goes on.
    merge: `topic` is over, and goes on as part of `other`.
    end:   `topic` is over; `other`, if set, is the topic that it turned into.
    """

    kind: Literal["birth", "end", "split", "merge"]
    topic: int
    other: int | None = None


@dataclass(frozen=True, slots=True)
class Slice:
    """The outcome of one slice."""

    assigned: list[int | None]  # per document: its topic
    fit: list[float]  # per document: how typical of that topic it is, from 0 to 1
    topics: tuple[Topic, ...]  # those with posts in this slice, strongest first
    events: tuple[Event, ...]
