"""Who a spike is about, and when two spikes are one event: for groups, and for topics."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.alerts import Alert
from emberwatch_stream.analysis import cases
from emberwatch_stream.analysis.episodes import Episode
from emberwatch_stream.analysis.series import Series
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.schema import alerts, topics

_SAME_EVENT = 0.5
"""Two spikes are one event when this share of the later one's posts belong to the earlier."""
_ONE_TARGET = 0.7
_TOGETHER = 1800
"""Groups of one family that flare up within this many seconds of each other are one event."""
_FAMILY = 20
"""A parent of more groups than this, such as Europeans, is too broad to make them a family."""


class GroupSubjects:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        children = Counter(parent for group in lexicon.groups.values() for parent in group.parents)
        self.broad = {group for group, count in children.items() if count > _FAMILY}

    def posts(
        self, connection: Connection, series: Iterable[tuple[Series, int]], end: int
    ) -> list[StoredPost]:
        return cases.load(connection, [one.group_posts(since, end) for one, since in set(series)])

    def target(self, series: Series, found: Sequence[StoredPost]) -> str | None:
        """The narrowest group that explains the spike: a parent often crosses its line first."""
        within = [
            (len(self.with_parents([group])), count, group)
            for group, count in cases.commonest(_named(series, found))
            if count >= _ONE_TARGET * len(found) and series.subject in self.with_parents([group])
        ]
        target = max(within)[2] if within else series.subject
        if target in self.broad:
            # Two children that flare up at once are two events, and say nothing of the rest.
            named = cases.commonest(_named(series, found, directly=True))
            pair = [group for group, _ in named if target in self.with_parents([group])][:2]
            if _share(series, found, pair) >= _ONE_TARGET:
                return pair[0]
        return target

    def home(
        self, series: Series, found: Sequence[StoredPost], episodes: Sequence[Episode], now: int
    ) -> Episode | None:
        target = self.target(series, found)
        cores = [self.core(episode) for episode in episodes]
        for episode, core in zip(episodes, cores, strict=True):
            if target in core:
                return episode
        for episode in episodes:
            if now - episode.alert.fired_at <= _TOGETHER and self._kin(
                target, episode.alert.group_id
            ):
                return episode
        if _share(series, found, {group for core in cores for group in core}) >= _SAME_EVENT:
            shares = [_share(series, found, core) for core in cores]
            return episodes[shares.index(max(shares))]
        return None

    def alert(
        self, connection: Connection, series: Series, found: Sequence[StoredPost], draft: Alert
    ) -> Alert | None:
        return draft

    def with_parents(self, groups: Sequence[str]) -> list[str]:
        known = [group for group in groups if group in self.lexicon.groups]
        parents = [parent for group in known for parent in self.lexicon.ancestors(group)]
        return list(dict.fromkeys([*groups, *parents]))

    def core(self, episode: Episode) -> list[str]:
        return [group for group in episode.groups if self._kin(group, episode.alert.group_id)]

    def _kin(self, group: str | None, other: str | None) -> bool:
        return bool(self.family(group) & self.family(other))

    def family(self, group: str | None) -> set[str]:
        return {group, *set(self.with_parents([group])) - self.broad} if group else set()


class TopicSubjects(GroupSubjects):
    """A story can turn hostile while no one group's count stands out."""

    def posts(
        self, connection: Connection, series: Iterable[tuple[Series, int]], end: int
    ) -> list[StoredPost]:
        return cases.load(connection, [one.topic_posts(since, end) for one, since in set(series)])

    def target(self, series: Series, found: Sequence[StoredPost]) -> str | None:
        return next(
            (group for group, _ in cases.commonest(_named(series, found, directly=True))), None
        )

    def home(
        self, series: Series, found: Sequence[StoredPost], episodes: Sequence[Episode], now: int
    ) -> Episode | None:
        return next((e for e in episodes if e.alert.topic == int(series.subject)), None)

    def alert(
        self, connection: Connection, series: Series, found: Sequence[StoredPost], draft: Alert
    ) -> Alert | None:
        topic = int(series.subject)
        if connection.scalar(select(topics.c.muted).where(topics.c.id == topic)):
            return None
        told = select(alerts.c.group_id).where(
            alerts.c.kind.in_(("hostility", "conflict")),
            alerts.c.fired_at <= draft.fired_at,
            func.coalesce(alerts.c.resolved_at, draft.fired_at) > draft.started_at,
        )
        families = {kin for group in connection.scalars(told) for kin in self.family(group)}
        if _share(series, found, families) >= _SAME_EVENT:
            return None
        return replace(draft, kind="topic", topic=topic)


def _named(series: Series, found: Sequence[StoredPost], directly: bool = False) -> list[str]:
    """The groups at which the series' signal is aimed, once for each post."""
    return [
        mention.group_id
        for post in found
        for mention in post.mentions
        if (series.signal == "conflict" or mention.attitude == "hostile")
        and (mention.spans is not None or not directly)
    ]


def _share(series: Series, found: Sequence[StoredPost], groups: Collection[str]) -> float:
    shared = sum(any(group in groups for group in _named(series, [post])) for post in found)
    return shared / max(len(found), 1)
