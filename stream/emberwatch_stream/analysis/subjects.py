"""Who a spike is about, and when two spikes are one event: for groups, and for topics."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from emberwatch_stream.alerts import Alert
from emberwatch_stream.analysis import cases, novelty
from emberwatch_stream.analysis.families import Families
from emberwatch_stream.analysis.records import Episode
from emberwatch_stream.analysis.series import PostQuery, Series
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.schema import alerts, topics

_SAME_EVENT = 0.5
"""Two spikes are one event when this share of the later one's posts belong to the earlier."""
_ONE_TARGET = 0.7
_TOGETHER = 1800
"""Groups of one family that flare up within this many seconds of each other are one event."""


@dataclass(frozen=True)
class Spike:
    """A series that is high at `time`, and the posts that it has counted since it rose."""

    series: Series
    time: int
    posts: Sequence[StoredPost]

    def commonest(self, *, directly: bool = False) -> list[tuple[str, int]]:
        """The groups that its posts aim at, with the number of posts for each."""
        return cases.commonest(g for post in self.posts for g in self._aimed_at(post, directly))

    def share(self, groups: Collection[str]) -> float:
        shared = sum(any(g in groups for g in self._aimed_at(post)) for post in self.posts)
        return shared / max(len(self.posts), 1)

    def _aimed_at(self, post: StoredPost, directly: bool = False) -> list[str]:
        return [
            mention.group_id
            for mention in post.mentions
            if (self.series.signal == "conflict" or mention.attitude == "hostile")
            and (mention.spans is not None or not directly)
        ]


class Subjects(Protocol):
    """What differs between watching groups and watching topics."""

    families: Families

    def posts(self, series: Series, start: int, end: int) -> PostQuery:
        """The latest posts that a series counted."""

    def target(self, spike: Spike) -> str | None:
        """The group that a spike is about."""

    def home(self, spike: Spike, target: str | None, episodes: Sequence[Episode]) -> Episode | None:
        """The open episode that a new spike is part of."""

    def alert(self, connection: Connection, spike: Spike, draft: Alert) -> Alert | None:
        """Finish a new alert, or say with None that it would tell nothing new."""


@dataclass
class GroupSubjects:
    families: Families

    def posts(self, series: Series, start: int, end: int) -> PostQuery:
        return series.group_posts(start, end)

    def target(self, spike: Spike) -> str | None:
        """The narrowest group that explains the spike: a parent often crosses its line first."""
        lineage, subject = self.families.with_parents, spike.series.subject
        within = [
            (len(lineage(group)), count, group)
            for group, count in spike.commonest()
            if count >= _ONE_TARGET * len(spike.posts) and subject in lineage(group)
        ]
        target = max(within)[2] if within else subject
        if target in self.families.broad:
            # Two children that flare up at once are two events, and say nothing of the rest.
            named = spike.commonest(directly=True)
            pair = [group for group, _ in named if target in lineage(group)][:2]
            if spike.share(pair) >= _ONE_TARGET:
                return pair[0]
        return target

    def home(self, spike: Spike, target: str | None, episodes: Sequence[Episode]) -> Episode | None:
        cores = [self.families.core(episode) for episode in episodes]
        for episode, core in zip(episodes, cores, strict=True):
            if target in core:
                return episode
        for episode in episodes:
            recent = spike.time - episode.alert.fired_at <= _TOGETHER
            if recent and self.families.kin(target, episode.alert.group_id):
                return episode
        if spike.share({group for core in cores for group in core}) >= _SAME_EVENT:
            shares = [spike.share(core) for core in cores]
            return episodes[shares.index(max(shares))]
        return None

    def alert(self, connection: Connection, spike: Spike, draft: Alert) -> Alert | None:
        return draft


@dataclass
class TopicSubjects:
    """A story can turn hostile while no one group's count stands out."""

    families: Families

    def posts(self, series: Series, start: int, end: int) -> PostQuery:
        return series.topic_posts(start, end)

    def target(self, spike: Spike) -> str | None:
        return next((group for group, _ in spike.commonest(directly=True)), None)

    def home(self, spike: Spike, target: str | None, episodes: Sequence[Episode]) -> Episode | None:
        return next((e for e in episodes if e.alert.topic == int(spike.series.subject)), None)

    def alert(self, connection: Connection, spike: Spike, draft: Alert) -> Alert | None:
        topic = int(spike.series.subject)
        if connection.scalar(select(topics.c.muted).where(topics.c.id == topic)):
            return None
        told = select(alerts.c.group_id).where(
            alerts.c.kind.in_(("hostility", "conflict")),
            alerts.c.fired_at <= draft.fired_at,
            func.coalesce(alerts.c.resolved_at, draft.fired_at) > draft.started_at,
        )
        covered = {kin for group in connection.scalars(told) for kin in self.families.of(group)}
        if spike.share(covered) >= _SAME_EVENT:
            return None
        if not novelty.has_risen(
            connection, spike.series, spike.posts, draft.started_at, spike.time
        ):
            return None
        return replace(draft, kind="topic", topic=topic)
