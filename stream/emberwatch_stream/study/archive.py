"""An archive once it is read and judged: arrays in memory, and texts in a temporary file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.topics.arrays import Flags, Ints
from emberwatch_stream.posts import Rejected
from emberwatch_stream.study.timeline import Timeline


@dataclass(frozen=True)
class Pairs:
    """One entry for each (post, group), parents included, in order of post."""

    posts: Ints
    groups: Ints
    direct: Flags
    """False for a parent that is only reached through its children."""
    holds: Flags
    """By pair, then each of `Archive.measures`."""


@dataclass(frozen=True)
class Archive:
    """Posts are in order of time. Those with the same words share a document of the corpus."""

    corpus: Corpus
    timeline: Timeline
    groups: Sequence[str]
    regions: Sequence[str]
    measures: Sequence[str]
    """Those of the store's `MEASURES` that the classifier gives. The first is "posts"."""
    pairs: Pairs

    times: Ints
    periods: Ints
    region_of: Ints
    """Each post's place in `regions`, or -1."""
    documents: Ints
    extents: Ints
    """Where each post starts and ends in `spool`."""
    spool: IO[bytes]

    total: int
    period_totals: Ints
    region_totals: Ints
    """These three count every post, even where only those that name a group were kept."""
    tally: Mapping[str, int]
    rejects: Sequence[Rejected]
    digest: str
    """Of the posts, whatever their order and format."""
    judged_by: Sequence[str] = ()
    """For stored verdicts, the versions that made them."""

    @cached_property
    def naming(self) -> int:
        """How many posts name a group."""
        return len(self.posts_that("posts"))

    def post(self, post: int) -> tuple[str, str]:
        """A post's id and text."""
        start, end = self.extents[post].tolist()
        self.spool.seek(start)
        identity, _, text = self.spool.read(end - start).decode().partition("\0")
        return identity, text

    def by_document(self, keys: Ints, size: int, posts: Ints | None = None) -> csr_array:
        """By key, then document: how many posts. A key of -1 is left out."""
        documents = self.documents if posts is None else self.documents[posts]
        cells = (keys[keys >= 0], documents[keys >= 0])
        return csr_array((np.ones(len(cells[0])), cells), shape=(size, len(self.corpus)))

    def posts_that(self, *measures: str) -> Ints:
        """The posts in which any of these holds, of any group."""
        columns = [column for column, name in enumerate(self.measures) if name in measures]
        return np.unique(self.pairs.posts[self.pairs.holds[:, columns].any(axis=1)])
