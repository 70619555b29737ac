"""Gives topics their ids, and records how they begin and end."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from emberwatch_models.topics.records import Event

# Jensen-Shannon distances between leading words. At 0.87 a quarter of the weight is in common.
_ANOTHER_STORY = 0.87
_SAME_FAMILY = 0.75
# A topic's words are still settling until it has had this many posts.
_SETTLED = 15

Signature = dict[str, float]


def distance(first: Signature, second: Signature) -> float:
    """The Jensen-Shannon distance of two word distributions: 0 if equal, 1 if disjoint."""
    shared = 0.0
    for word, p in first.items():
        if q := second.get(word):
            shared += p * math.log2((p + q) / p) + q * math.log2((p + q) / q)
    return math.sqrt(max(0.0, 1 - shared / 2))


@dataclass
class Story:
    id: int
    signature: Signature  # its words when it had settled
    posts: int


@dataclass
class Ledger:
    next_id: int
    stories: dict[int, Story] = field(default_factory=dict)  # by the model's key

    def merge(self, gone: int, into: int) -> list[Event]:
        story = self.stories.pop(gone, None)
        if story is None:
            return []
        heir = self.stories.setdefault(into, story)
        return [] if heir is story else [Event("merge", story.id, heir.id)]

    def end(self, keys: list[int]) -> list[Event]:
        return [Event("end", self.stories.pop(key).id) for key in keys if key in self.stories]

    def redact(self, erased: Callable[[str], bool]) -> None:
        for story in self.stories.values():
            story.signature = {word: p for word, p in story.signature.items() if not erased(word)}

    def observe(self, topics: list[tuple[int, Signature, int]]) -> list[Event]:
        """Takes the key, words and number of distinct posts of each topic of a slice."""
        events = []
        newcomers: list[tuple[int, Signature, int, int | None]] = []
        for key, signature, posts in topics:
            story = self.stories.get(key)
            if story is None:
                newcomers.append((key, signature, posts, None))
            elif distance(story.signature, signature) > _ANOTHER_STORY:
                newcomers.append((key, signature, posts, self.stories.pop(key).id))
            else:
                if story.posts < _SETTLED:
                    story.signature = signature
                story.posts += posts
        if not newcomers:
            return []

        by_lead = defaultdict(list)
        for story in self.stories.values():
            by_lead[next(iter(story.signature), "")].append(story)
        for key, signature, posts, former in newcomers:
            relatives = (story for word in signature for story in by_lead.get(word, ()))
            gap, parent = min(
                ((distance(story.signature, signature), story.id) for story in relatives),
                default=(1.0, 0),
            )
            new_id = self.next_id
            self.next_id += 1
            self.stories[key] = Story(new_id, signature, posts)
            if former is not None:
                events += [Event("end", former, new_id), Event("birth", new_id, former)]
            elif gap < _SAME_FAMILY:
                events.append(Event("split", new_id, parent))
            else:
                events.append(Event("birth", new_id))
        return events
