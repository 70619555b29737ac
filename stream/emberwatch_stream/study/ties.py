"""Which topics cling to a group."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from emberwatch_stream.study.groups import GroupPortrait
from emberwatch_stream.study.topics import TopicPortrait

if TYPE_CHECKING:
    from emberwatch_stream.study.result import Study


class Tie(NamedTuple):
    topic: TopicPortrait
    posts: float
    share: float
    """Of the group's posts."""
    lift: float
    """That share over the topic's share of all the posts that name a group."""


def ties(study: Study, group: GroupPortrait) -> list[Tie]:
    """The topics that hold at least one post's worth of the group, largest first."""
    code, naming = study.archive.groups.index(group.id), study.archive.naming
    found = []
    for topic in study.topics:
        if (posts := float(topic.by_group[code])) >= 1:
            share = posts / group.posts
            found.append(Tie(topic, posts, share, share * naming / topic.naming))
    return sorted(found, key=lambda tie: -tie.posts)
