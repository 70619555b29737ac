"""What an archive says of each group: how much, in what way, when, where and in which words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emberwatch_models.topics.arrays import Floats, Ints, largest
from emberwatch_stream.study.archive import Archive

_WORDS = 24
_Z = 1.96
# Dozens of groups and a dozen labels are tried at once, so the usual 95% would flag many by chance.
_SURE_Z = 3.0


class Word(NamedTuple):
    word: str
    posts: int
    lift: float


@dataclass(frozen=True)
class GroupPortrait:
    """Counts are of posts, and their last axis is `Archive.measures`."""

    id: str
    direct: int
    """Posts that name it itself, and not only a narrower group."""
    counts: Ints
    by_period: Ints
    by_region: Ints
    elsewhere: Floats
    """Each measure's share of the mentions in posts that do not name it; NaN if there are none."""
    words: list[Word]
    """Words that come with it more than with other groups."""

    @property
    def posts(self) -> int:
        return int(self.counts[0])

    def stands_out(self, measure: int) -> bool:
        """Whether the measure is surely commoner here than with other groups."""
        low, _ = interval(int(self.counts[measure]), self.posts, _SURE_Z)
        return bool(self.counts[measure] >= 5 and low > self.elsewhere[measure])


def interval(part: int, whole: int, z: float = _Z) -> tuple[float, float]:
    """Wilson's interval for a share."""
    middle, spread = part + z * z / 2, z * (part * (whole - part) / whole + z * z / 4) ** 0.5
    return max((middle - spread) / (whole + z * z), 0), min((middle + spread) / (whole + z * z), 1)


def portraits(archive: Archive) -> list[GroupPortrait]:
    """The most named first."""
    pairs, corpus = archive.pairs, archive.corpus
    naming = np.unique(archive.documents[pairs.posts])
    held = corpus.counts[naming].sign()
    anywhere = held.sum(axis=0)
    found = []
    for code, group in enumerate(archive.groups):
        ours = pairs.groups == code
        posts, holds = pairs.posts[ours], pairs.holds[ours]
        others = pairs.holds[pairs.direct & ~np.isin(pairs.posts, posts, kind="table")]
        rows = naming.searchsorted(np.unique(archive.documents[posts]))
        own = held[rows].sum(axis=0)
        rest = (anywhere - own, len(naming) - len(rows))
        if rest[1] < 20:
            rest = (corpus.holders - own, len(corpus) - len(rows))
        found.append(
            GroupPortrait(
                id=group,
                direct=int(pairs.direct[ours].sum()),
                counts=holds.sum(axis=0),
                by_period=_summed(archive.periods[posts], holds, len(archive.timeline)),
                by_region=_summed(archive.region_of[posts], holds, len(archive.regions)),
                elsewhere=others.mean(axis=0) if len(others) else np.full(holds.shape[1], np.nan),
                words=_telling_words(archive, own, len(rows), *rest),
            )
        )
    return sorted(found, key=lambda group: (-group.posts, -group.direct))


def _summed(keys: Ints, holds: np.ndarray, size: int) -> Ints:
    columns = [np.bincount(keys[column & (keys >= 0)], minlength=size) for column in holds.T]
    return np.stack(columns, axis=1)


def _telling_words(
    archive: Archive, own: Floats, size: int, rest: Floats, others: int
) -> list[Word]:
    """By the z-score of the log odds ratio (Monroe, Colaresi and Quinn 2008), in distinct posts."""
    corpus = archive.corpus
    words = np.setdiff1d((own >= 3).nonzero()[0], list(corpus.ethnic)).astype(np.int64)
    cells = np.array([own[words], size - own[words], rest[words], others - rest[words]]) + 0.5
    log_odds = np.log(cells[0] * cells[3] / cells[1] / cells[2])
    z = log_odds / np.sqrt((1 / cells).sum(axis=0))
    lift = cells[0] / (size + 1) / (cells[2] / (others + 1))
    # Among the sure ones, a strong tie says more than a weak tie of a very common word.
    return [
        Word(corpus.words[words[i]], int(own[words[i]]), float(lift[i]))
        for i in largest(np.where(z >= _SURE_Z, z * log_odds, 0), _WORDS).tolist()
        if z[i] >= _SURE_Z
    ]
