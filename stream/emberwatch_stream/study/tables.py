"""A study's tables. Each gives its header, and then its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from emberwatch_stream.periods import iso
from emberwatch_stream.study.groups import interval
from emberwatch_stream.study.ties import ties
from emberwatch_stream.study.topics import ERAS

if TYPE_CHECKING:
    from emberwatch_stream.study.result import Study

Rows = Iterator[Sequence[Any]]


def groups(study: Study) -> Rows:
    measures = _measures(study)
    yield "group", "name", "total", "direct", *measures, "hostile_low", "hostile_high"
    for group in study.groups:
        known = study.judge.lexicon.groups.get(group.id)
        name = known.names[study.plan.language] if known else group.id
        bounds = interval(int(group.counts[measures.index("hostile")]), group.posts)
        counts = (study.archive.total, group.direct, *group.counts.tolist())
        yield group.id, name, *counts, *(round(bound, 4) for bound in bounds)


def groups_by_period(study: Study) -> Rows:
    yield "time", "group", "total", *_measures(study)
    for period, total in enumerate(study.archive.period_totals.tolist()):
        time = study.archive.timeline.start(period).isoformat()
        for group in study.groups:
            yield time, group.id, total, *group.by_period[period].tolist()


def groups_by_region(study: Study) -> Rows:
    yield "region", "group", "total", *_measures(study)
    regions, totals = study.archive.regions, study.archive.region_totals.tolist()
    for group in study.groups:
        for place in group.by_region[:, 0].nonzero()[0].tolist():
            yield regions[place], group.id, totals[place], *group.by_region[place].tolist()


def group_words(study: Study) -> Rows:
    yield "group", "word", "posts", "lift"
    for group in study.groups:
        yield from ((group.id, word, posts, round(lift, 2)) for word, posts, lift in group.words)


def group_topics(study: Study) -> Rows:
    yield "group", "topic", "posts", "share", "lift"
    for group in study.groups:
        for topic, posts, share, lift in ties(study, group):
            yield group.id, topic.number, round(posts, 2), round(share, 4), round(lift, 2)


def topics(study: Study) -> Rows:
    yield (
        *("topic", "subject", "relevance", "words", "groups", "posts", "mentions", "hostile"),
        *("conflict", "umass", "pmi", "tfidf", "parent", "pinned_to", "background"),
    )
    for topic in study.topics:
        found, words = topic.relevance, " ".join(word for word, _ in topic.words[:10])
        amounts = (topic.posts, topic.naming, topic.hostile, topic.conflict, *topic.coherence)
        yield (
            *(topic.number, found.subject, round(found.score, 4), words, " ".join(found.groups)),
            *(round(amount, 2) for amount in amounts),
            *(topic.parent, topic.pinned, int(topic.background)),
        )


def topic_words(study: Study) -> Rows:
    yield "topic", "word", "weight"
    for topic in study.topics:
        yield from ((topic.number, word, round(weight, 6)) for word, weight in topic.words)


def topics_by_period(study: Study) -> Rows:
    yield "time", "topic", "total", "posts"
    for period, total in enumerate(study.archive.period_totals.tolist()):
        time = study.archive.timeline.start(period).isoformat()
        for topic in study.topics:
            yield time, topic.number, total, round(float(topic.by_period[period]), 2)


def topics_by_region(study: Study) -> Rows:
    yield "region", "topic", "total", "posts"
    regions, totals = study.archive.regions, study.archive.region_totals.tolist()
    for topic in study.topics:
        for place in topic.by_region.nonzero()[0].tolist():
            posts = round(float(topic.by_region[place]), 2)
            yield regions[place], topic.number, totals[place], posts


def topic_keywords(study: Study) -> Rows:
    yield "topic", "since", "until", "words"
    timeline = study.archive.timeline
    eras = [
        (timeline.start(era.start).isoformat(), timeline.start(era.stop).isoformat())
        for era in timeline.eras(ERAS)
    ]
    for topic in study.topics:
        for era, words in zip(eras, topic.keywords, strict=True):
            yield topic.number, *era, " ".join(words)


def typical_posts(study: Study) -> Rows:
    yield "topic", "id", "time", "harsh", "text"
    for topic in study.topics:
        for post in topic.examples:
            yield topic.number, post.post_id, _time(study, post.time), int(post.harsh), post.text


def mentions(study: Study) -> Rows:
    """Each (post, group), to join with the user's own data."""
    archive, pairs = study.archive, study.archive.pairs
    yield "id", "time", "region", "group", "topic", *archive.measures[1:]
    posts, regions = pairs.posts[pairs.direct], [*archive.regions, ""]
    main: list[int | None] = [None] * len(posts)
    if study.fit and len(posts):
        numbers = {topic.index: topic.number for topic in study.topics}
        weights = study.fit.document_topics[archive.documents[posts]]
        best = np.where(np.diff(weights.indptr) > 0, weights.argmax(axis=1), -1)
        main = [numbers.get(topic) for topic in best.tolist()]
    named, holds = pairs.groups[pairs.direct], pairs.holds[pairs.direct, 1:].astype(np.int8)
    for post, group, topic, held in zip(posts.tolist(), named, main, holds, strict=True):
        place = (_time(study, int(archive.times[post])), regions[archive.region_of[post]])
        yield archive.post(post)[0], *place, archive.groups[group], topic, *held.tolist()


def rejected(study: Study) -> Rows:
    yield "place", "reason"
    yield from ((record.place, record.reason) for record in study.archive.rejects)


def _measures(study: Study) -> list[str]:
    return ["mentions", *study.archive.measures[1:]]


def _time(study: Study, time: int) -> str:
    return iso(time, study.archive.timeline.zone) if time else ""


TABLES: dict[str, Callable[[Study], Rows]] = {
    table.__name__: table
    for table in (
        *(groups, groups_by_period, groups_by_region, group_words, group_topics),
        *(topics, topic_words, topics_by_period, topics_by_region, topic_keywords),
        *(typical_posts, mentions, rejected),
    )
}
