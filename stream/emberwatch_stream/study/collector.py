"""Gathers judged posts, part by part, into an archive in which each counts once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import IO, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies.corpus import Corpus, encode
from emberwatch_models.studies.vocabulary import worth_modelling
from emberwatch_models.text import words
from emberwatch_models.topics.arrays import Ints, offsets_of
from emberwatch_stream.posts import Post, Rejected
from emberwatch_stream.store.posts import StoredMention, measures_of
from emberwatch_stream.store.schema import MEASURES
from emberwatch_stream.study.archive import Archive, Pairs
from emberwatch_stream.study.plan import Plan
from emberwatch_stream.study.timeline import Timeline

_ALWAYS = ("posts", "hostile", "positive", "slurs", "conflict")
_FIELDS = ("key", "time", "edited", "wording", "region", "length", "size")
_MOST_REJECTS = 10_000
_MOST_REGIONS = 1000
"""A column of free text, such as users' own locations, may hold a different one for each post."""


class Said(NamedTuple):
    """A post's verdict as the store keeps it: rolled up to the groups' parents."""

    labels: Mapping[str, float]
    mentions: Sequence[StoredMention]


@dataclass(frozen=True)
class Part:
    """Some posts, tokenised over a vocabulary of their own, so that threads can make them."""

    posts: Sequence[Post]
    said: Mapping[int, Said]
    words: list[str]
    offsets: Ints
    tokens: Ints
    wordings: list[int]

    @classmethod
    def of(cls, posts: Sequence[Post], said: Mapping[int, Said]) -> "Part":
        worded = [words(post.text) for post in posts]
        wordings = [xxh3_64_intdigest(" ".join(each).encode()) >> 1 for each in worded]
        return cls(posts, said, *encode(worded), wordings)


class Collector:
    def __init__(self, lexicon: Lexicon, plan: Plan, spool: IO[bytes]) -> None:
        self._lexicon, self._plan, self._spool = lexicon, plan, spool
        self._words: dict[str, int] = {}
        self._regions = {"": -1}
        self._tokens = [np.zeros(0, np.int32)]
        self._rows = [np.zeros((0, len(_FIELDS)), np.int64)]
        self._groups: dict[str, int] = {}
        self._pairs = [np.zeros((0, 3), np.int64)]
        self._holds = [np.zeros((0, len(MEASURES)), np.bool_)]
        self._labels = set(_ALWAYS)
        self._count = 0
        self.deleted: list[int] = []
        self.rejects: list[Rejected] = []
        self.tally: Counter[str] = Counter()

    def reject(self, record: Rejected) -> None:
        self.tally["rejected"] += 1
        if len(self.rejects) < _MOST_REJECTS:
            self.rejects.append(record)

    def add(self, part: Part) -> None:
        ids = [self._words.setdefault(word, len(self._words)) for word in part.words]
        self._tokens.append(np.array(ids, np.int32)[part.tokens])
        stored = [f"{post.id}\0{post.text}".encode() for post in part.posts]
        self._spool.writelines(stored)
        regions = self._regions
        columns = (
            [post.key for post in part.posts],
            [post.time for post in part.posts],
            [post.edited for post in part.posts],
            part.wordings,
            [regions.setdefault(post.region, len(regions) - 1) for post in part.posts],
            np.diff(part.offsets),
            [len(each) for each in stored],
        )
        self._rows.append(np.array(columns, np.int64).T)
        self._add_pairs(part.said)
        self._count += len(part.posts)

    def _add_pairs(self, said: Mapping[int, Said]) -> None:
        pairs, holds = [], []
        for index, (labels, mentions) in said.items():
            for mention in mentions:
                self._labels.update(labels, mention.labels)
                group = self._groups.setdefault(mention.group_id, len(self._groups))
                pairs.append((self._count + index, group, mention.spans is not None))
                holds.append(measures_of(labels, mention))
        if pairs:
            self._pairs.append(np.array(pairs, np.int64))
            self._holds.append(np.array(holds, np.bool_))

    def finish(self) -> Archive:
        rows = dict(zip(_FIELDS, np.concatenate(self._rows).T, strict=True))
        self._rows.clear()
        kept = self._counted(rows)
        times = rows["time"][kept]
        timeline = Timeline.over(times, self._plan)
        periods = timeline.place(times)
        self.tally["undated"] = int((periods < 0).sum())
        groups, measures, pairs = self._pairs_of(kept)

        # Reposts count toward every figure, but a model sees their words once.
        _, first, documents = np.unique(rows["wording"][kept], True, True)
        named = pairs.direct & (first[documents[pairs.posts]] == pairs.posts)
        cells = (documents[pairs.posts[named]], pairs.groups[named])
        mentions = csr_array((np.ones(len(cells[0]), np.float32), cells), (len(first), len(groups)))
        corpus = replace(
            self._corpus(rows["length"], kept[first]),
            times=np.where(periods >= 0, times, 0)[first],
            windows=periods[first],
            groups=groups,
            mentions=mentions,
        )

        regions, region_of = self._regions_of(rows["region"][kept])
        ends = rows["size"].cumsum()
        return Archive(
            corpus=corpus,
            timeline=timeline,
            groups=groups,
            regions=regions,
            measures=measures,
            pairs=pairs,
            times=times,
            periods=periods,
            region_of=region_of,
            documents=documents,
            extents=np.stack([ends - rows["size"], ends], axis=1)[kept],
            spool=self._spool,
            total=len(kept),
            period_totals=np.bincount(periods[periods >= 0], minlength=len(timeline)),
            region_totals=np.bincount(region_of[region_of >= 0], minlength=len(regions)),
            tally={name: amount for name, amount in sorted(self.tally.items()) if amount},
            rejects=self.rejects,
            digest=xxh3_64_hexdigest(np.stack([times, rows["wording"][kept]]).tobytes()),
        )

    def _counted(self, rows: Mapping[str, Ints]) -> Ints:
        """The latest edit of each post that was not deleted, in order of time."""
        # With no date, an id alone proves little: two files may each number their posts from 1.
        keys, minutes = rows["key"], np.where(rows["time"], rows["time"] // 60, -rows["wording"])
        order = np.lexsort((-rows["edited"], minutes, keys))
        new = np.ones(len(order), np.bool_)
        new[1:] = (np.diff(keys[order]) != 0) | (np.diff(minutes[order]) != 0)
        distinct = order[new]
        kept = distinct[~np.isin(keys[distinct], self.deleted)]
        self.tally["duplicates"] = len(order) - len(distinct)
        self.tally["deleted"] = len(distinct) - len(kept)
        return kept[np.lexsort((keys[kept], rows["wording"][kept], rows["time"][kept]))]

    def _regions_of(self, codes: Ints) -> tuple[list[str], Ints]:
        """The commonest regions in alphabetical order, and each post's place among them."""
        sizes = np.bincount(codes + 1, minlength=len(self._regions)).tolist()
        used = sorted(
            (-size, name) for name, size in zip(self._regions, sizes, strict=True) if size
        )
        names = sorted([name for _, name in used if name][:_MOST_REGIONS])
        places = np.full(len(self._regions), -1)
        places[[self._regions[name] + 1 for name in names]] = np.arange(len(names))
        self.tally["rare_regions"] = int(((codes >= 0) & (places[codes + 1] < 0)).sum())
        return names, places[codes + 1]

    def _pairs_of(self, kept: Ints) -> tuple[list[str], list[str], Pairs]:
        places = np.full(self._count, -1)
        places[kept] = np.arange(len(kept))
        posts, codes, direct = np.concatenate(self._pairs).T
        posts = places[posts]
        rows, names = (posts >= 0).nonzero()[0], np.array(list(self._groups), str)
        groups = np.sort(names[np.unique(codes[rows])])
        named = groups.searchsorted(names)[codes[rows]]
        order = np.lexsort((named, posts[rows]))
        rows, named = rows[order], named[order]
        measures = [name for name in MEASURES if name in self._labels]
        holds = np.concatenate(self._holds)[rows][:, np.isin(MEASURES, measures)]
        return groups.tolist(), measures, Pairs(posts[rows], named, direct[rows] > 0, holds)

    def _corpus(self, lengths: Ints, chosen: Ints) -> Corpus:
        """Words are numbered alphabetically, so that the order of the files changes nothing."""
        vocabulary = sorted(self._words)
        ids = np.empty(len(vocabulary), np.int32)
        ids[[self._words[word] for word in vocabulary]] = np.arange(len(vocabulary))
        tokens = np.concatenate([ids[self._tokens.pop(0)] for _ in range(len(self._tokens))])
        blank, nobody = np.zeros(len(lengths), np.int32), csr_array((len(lengths), 0))
        corpus = Corpus(vocabulary, offsets_of(lengths), tokens, blank, blank, (), nobody)
        del tokens
        seeds = [word for phrase in self._plan.seed_words for word in words(phrase)]
        corpus = corpus.take(chosen).marked(self._lexicon.related_words(), seeds)
        return corpus.with_words(worth_modelling(corpus))
