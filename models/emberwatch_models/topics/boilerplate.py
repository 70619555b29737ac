"""Learns and removes the headers and footers that a channel puts on its posts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import chain

from xxhash import xxh3_64_intdigest

from emberwatch_models.text import words
from emberwatch_models.topics.records import Document

_LINES = re.compile(r"\n\s*")
# A pattern that opens with one set of characters is searched for twice as fast as alternatives.
_SENTENCES = re.compile(r"[\n.!?|。！？](?:(?<=\n)\s*|(?<=[。！？])| +)")
_EDGE = 3  # passages at either end of a post that may be boilerplate
_REPEATS = 4
_REMEMBERED = 4000

Words = tuple[str, ...]


@dataclass
class Boilerplate:
    """A passage is boilerplate once a source has put it at the edge of several different posts.

    Only posts that are mostly something else count, so a much-quoted headline stays.
    """

    # By a hash of the source and the passage: posts seen in, and a hash of the last such post.
    seen: dict[int, tuple[int, int]] = field(default_factory=dict)

    def strip(self, documents: Sequence[Document]) -> list[Words]:
        """The content words of each document, less its boilerplate."""
        posts: list[Words] = []
        framed: dict[int, tuple[list[Words], list[int]]] = {}
        for document in documents:
            text = document.text
            # Among posts from nowhere in particular, a recurring sentence is more likely a story.
            parts = (_SENTENCES if document.source else _LINES).split(text)
            if len(parts) == 1:
                posts.append(tuple(words(text)))
                continue
            passages = [found for part in parts if (found := tuple(words(part)))]
            post = tuple(chain.from_iterable(passages))
            if len(passages) > 1:
                framed[len(posts)] = passages, self._learn(document.source, passages, post)
            posts.append(post)

        common = {key for _, keys in framed.values() for key in keys if self._is_common(key)}
        for index, (passages, keys) in framed.items():
            if not common.isdisjoint(keys):
                kept = (part for part, key in zip(passages, keys, strict=True) if key not in common)
                posts[index] = tuple(chain.from_iterable(kept)) or posts[index]
        self._forget()
        return posts

    def _learn(self, source: str, passages: list[Words], post: Words) -> list[int]:
        """Counts a post's edge passages. Returns a key for each passage: 0 in the middle."""
        keys = [0] * len(passages)
        # The longest passage stands for the post, so a repost with a word added is no new post.
        body = _hash(source, max(passages, key=len))
        for place, passage in enumerate(passages):
            if _EDGE <= place < len(passages) - _EDGE:
                continue
            key = keys[place] = _hash(source, passage)
            if key != body and 2 * len(passage) < len(post):
                count, last = self.seen.pop(key, (0, 0))
                self.seen[key] = count + (last != body & 0xFFFF), body & 0xFFFF
        return keys

    def _is_common(self, key: int) -> bool:
        return key in self.seen and self.seen[key][0] >= _REPEATS

    def _forget(self) -> None:
        if len(self.seen) > _REMEMBERED:
            # The most recently seen come last. They stay, and so do the most often seen.
            keys = list(self.seen)
            kept = set(keys[-_REMEMBERED // 2 :])
            kept.update(nlargest(_REMEMBERED // 4, reversed(keys), key=self._is_common))
            self.seen = {key: self.seen[key] for key in keys if key in kept}


def _hash(source: str, passage: Words) -> int:
    return xxh3_64_intdigest(f"{source}\n{' '.join(passage)}".encode(errors="replace"))
