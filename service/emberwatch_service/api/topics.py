"""Topics: the largest, each one's story over time, and naming or muting one."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Query
from pydantic import Field
from sqlalchemy import Connection

from emberwatch_models.errors import UserError
from emberwatch_service.api import pages, posts
from emberwatch_service.api.access import Actor
from emberwatch_service.api.context import Service
from emberwatch_service.api.pages import Moment, Page, Ranked, Reply, Row, Time
from emberwatch_service.api.params import Cursored, Given, Name, Paged, PathId, Window
from emberwatch_stream.periods import END_OF_TIME, Periods, iso
from emberwatch_stream.store import actions, stories, topics
from emberwatch_stream.store.topics import SLICE
from emberwatch_stream.store.trends import group_id

router = APIRouter(tags=["topics"])

_PERIODS = 500
_GROUP_ROWS = 4000


class TopicQuery(Window, Paged):
    group: Name | None = Field(None, description="Rank by the posts that name this group.")
    order: Literal["posts", "hostile"] = "posts"
    muted: bool | None = Field(None, description="None: both.")
    limit: int = Field(20, ge=1, le=100)


class HistoryQuery(Window, Cursored):
    every: Name = Field("1d", description="Whole hours, or 1d, 1w, 1mo and the like.")


class Figures(Reply):
    posts: int
    hostile: int
    conflict: int
    hostile_share: float
    conflict_share: float
    strength: float
    """Its share of the posts that name a group, in the hours in which it had any."""
    words: list[str]
    """The weightiest first."""
    weights: list[float]


class TopicGroup(Reply):
    group: str
    posts: int
    hostile: int


class Topic(Figures):
    topic: int
    name: str | None
    muted: bool
    """A muted topic raises no alerts of its own."""
    first_at: Time
    last_at: Time
    ended_at: Time | None
    groups: list[TopicGroup]
    """Parents included. Of a long-lived topic, only the latest hours are counted."""


class Topics(Ranked[Topic]):
    complete: bool
    """False: there was too much to rank, and `since` is later than was asked for."""


class Event(Reply):
    time: Time
    kind: Literal["birth", "end", "split", "merge"]
    topic: int
    other: int | None
    """What `topic` came from, turned into, split from or merged into."""


class Story(Topic):
    typical: list[posts.Post]
    events: list[Event]


class Period(Figures):
    time: Time


class Labels(Given):
    name: Name | None = Field(None, description="Null or empty takes the name away.")
    muted: bool = False


@router.get("/topics", response_model=Topics)
def list_topics(context: Service, query: Annotated[TopicQuery, Query()]) -> Any:
    """The topics of a time, largest first, with their figures for that time."""
    with context.database.read() as connection:
        group = group_id(connection, context.lexicon.lookup, query.group) if query.group else None
        start, end = query.hours(connection)
        since = stories.affordable(connection, start, end) if group else start
        ranking = stories.largest(connection, group, since, end)
        ids = [r.topic for r in sorted(ranking.rows, key=lambda r: -getattr(r, query.order))]
        if query.muted is not None:
            muted = stories.muted(connection)
            ids = [topic for topic in ids if (topic in muted) == query.muted]
        reply = pages.ranked(ids, query, ranking.start, end)
        items = _topics(connection, reply["items"], ranking.start, end, groups=5)
    return reply | {"items": items, "complete": ranking.start == start}


@router.get("/topics/{topic}", response_model=Story)
def get_topic(context: Service, topic: PathId) -> Any:
    """A topic over its whole life."""
    with context.database.read() as connection:
        return _story(connection, topic)


@router.get("/topics/{topic}/history", response_model=Page[Period])
def topic_history(context: Service, topic: PathId, query: Annotated[HistoryQuery, Query()]) -> Any:
    """Each period in which it had posts, with its words by then. `next` gives earlier ones."""
    every = Periods.parse(query.every, query.zone())
    if every.length % SLICE:
        raise UserError("topics are counted by the hour: use 1h or longer")
    start, end = query.bounds()
    [before] = pages.position(query.cursor, tuple[Moment]) or [end]
    with context.database.read() as connection:
        life = _found(stories.load(connection, [topic]).get(topic), topic)
        start, end = max(start, life.first_at), min(end, before, life.last_at + 1)
        if start >= end:
            return {"items": []}
        edges = every.edges(max(start, end - _PERIODS * every.usual_length), end)
        slices = stories.slices(connection, topic, int(edges[0]), int(edges[-1]))
        places = slices[:, 0].searchsorted(edges)
        filled = np.flatnonzero(np.diff(places))
        latest = slices[places[filled + 1] - 1, 0].astype(int).tolist()
        words = stories.words_at(connection, topic, latest)
    sums = np.add.reduceat(slices[:, 1:], places[filled]).tolist()
    items = [
        {"time": iso(time, every.timezone)} | _figures(row, words.get(last, ()))
        for time, row, last in zip(edges[filled], sums, latest, strict=True)
    ]
    return {"items": items, "next": pages.cursor(int(edges[0])) if edges[0] > start else None}


@router.patch("/topics/{topic}", response_model=Story)
def label_topic(context: Service, actor: Actor, topic: PathId, labels: Labels) -> Any:
    """Name or mute a topic. A field that is left out stays as it is."""
    values = labels.model_dump(exclude_unset=True)
    if "name" in values:
        values["name"] = (labels.name or "").strip() or None
    if not values:
        raise UserError("send `name`, `muted` or both")
    with context.database.write() as connection:
        _found(topics.label(connection, topic, **values), topic)
        actions.record(connection, context.clock(), actor, "label", f"topic:{topic}", **values)
    return get_topic(context, topic)


def _found(thing: Any, topic: int) -> Any:
    if not thing:
        raise HTTPException(404, f"there is no topic {topic}")
    return thing


def _story(connection: Connection, topic: int) -> Row:
    [row] = _found(_topics(connection, [topic], 0, END_OF_TIME, groups=30), topic)
    events = [e._asdict() | {"time": iso(e.time)} for e in stories.events(connection, topic)]
    typical = posts.shown(connection, stories.typical(connection, topic))
    return dict(row, typical=typical, events=events)


def _topics(
    connection: Connection, ids: Sequence[int], start: int, end: int, groups: int
) -> list[Row]:
    lives = stories.load(connection, ids)
    sums = stories.figures(connection, ids, start, end)
    named = stories.groups(connection, ids, start, end, _GROUP_ROWS // max(len(ids), 1))
    return [
        {"topic": topic, "name": life.name, "muted": life.muted}
        | {"first_at": iso(life.first_at), "last_at": iso(life.last_at)}
        | {"ended_at": life.ended_at and iso(life.ended_at)}
        | {"groups": [row._asdict() for row in named[topic][:groups]]}
        | _figures(sums[topic][1:], life.words)
        for topic in ids
        if (life := lives.get(topic)) and topic in sums
    ]


def _figures(sums: Sequence[float], words: Sequence[Any]) -> Row:
    size, hostile, conflict, among = sums
    shares = {"hostile_share": hostile / size, "conflict_share": conflict / size}
    return (
        {"posts": size, "hostile": hostile, "conflict": conflict}
        | {name: round(share, 4) for name, share in (shares | {"strength": size / among}).items()}
        | {"words": [word for word, _ in words], "weights": [weight for _, weight in words]}
    )
