"""The things that are watched, and the posts behind each."""

from typing import Any, Literal, NamedTuple, Self

from sqlalchemy import ColumnElement, Select, exists, select

from emberwatch_stream.alerts import Kind
from emberwatch_stream.store.posts import LIKELY
from emberwatch_stream.store.schema import mentions, posts

Signal = Literal["hostile", "conflict"]
SIGNALS: tuple[Signal, ...] = ("hostile", "conflict")
PostQuery = Select[*tuple[Any, ...]]
"""Its first column is the posts' ids."""
SAMPLE = 1000
"""A flare-up is described by this many of its latest posts."""


class Series(NamedTuple):
    """Hostility or conflict, of a group or a topic, in one region or in all."""

    signal: Signal
    subject: str
    region: str = ""

    @property
    def name(self) -> str:
        """As the detector knows it."""
        return f"{self.signal}:{self.subject}" + (f"@{self.region}" if self.region else "")

    @property
    def kind(self) -> Kind:
        """Of the alert that it raises about a group."""
        return "hostility" if self.signal == "hostile" else "conflict"

    @classmethod
    def named(cls, name: str) -> Self:
        signal, _, rest = name.partition(":")
        subject, _, region = rest.partition("@")
        return cls("hostile" if signal == "hostile" else "conflict", subject, region)

    def group_posts(self, start: int, end: int) -> PostQuery:
        """The ids of the latest posts that the series counted, when its subject is a group."""
        when = (mentions.c.time >= start, mentions.c.time < end)
        return self._latest(mentions.c.time, mentions.c.group_id == self.subject, *when)

    def topic_posts(self, start: int, end: int) -> PostQuery:
        when = (posts.c.time >= start, posts.c.time < end)
        return self._latest(posts.c.time, posts.c.topic == int(self.subject), *when).distinct()

    def all_texts(self, end: int) -> Select[*tuple[Any, ...]]:
        """The texts and times of posts with this signal, whatever their subject, latest first."""
        hostile = exists().where(mentions.c.post == posts.c.id, mentions.c.attitude == "hostile")
        query = select(posts.c.text, posts.c.time).where(
            posts.c.time < end,
            posts.c.text.is_not(None),
            hostile if self.signal == "hostile" else posts.c.conflict >= LIKELY,
        )
        return query.order_by(posts.c.time.desc(), posts.c.key)

    def _latest(self, time: ColumnElement[int], *where: ColumnElement[bool]) -> PostQuery:
        hostile = self.signal == "hostile"
        query = (
            select(posts.c.id, time, posts.c.key)
            .join_from(mentions, posts, posts.c.id == mentions.c.post)
            .where(mentions.c.attitude == "hostile" if hostile else posts.c.conflict >= LIKELY)
            .where(*where)
        )
        if self.region:
            query = query.where(posts.c.region == self.region)
        return query.order_by(time.desc(), posts.c.key).limit(SAMPLE)
