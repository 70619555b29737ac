"""What a topic model tells the tracker about a slice."""

from dataclasses import dataclass, field

from emberwatch_models.topics.arrays import Ints
from emberwatch_models.topics.counts import Counts

# A profile is a topic's words in this slice, plus at most this many posts' worth of its past.
PROFILE_PRIOR = 10


@dataclass(frozen=True)
class Fit:
    """Models know topics by keys of their own. The tracker turns keys into ids."""

    keys: Ints  # per post of the corpus: its topic, or -1
    # For each topic with posts, and sorted by key: its words as they stand.
    profiles: Counts
    merged: list[tuple[int, int]] = field(default_factory=list)  # (gone, into)
    ended: list[int] = field(default_factory=list)
