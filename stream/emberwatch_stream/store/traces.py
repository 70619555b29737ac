"""What an erased text leaves outside its own row: words on show, and copies among the rejects."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select, update

from emberwatch_models.text import words
from emberwatch_models.topics import word_hash
from emberwatch_stream.store import alerts, bulk, schema
from emberwatch_stream.store.counts import DAY, HOUR
from emberwatch_stream.store.schema import mentions, outbox, posts, rejects, topic_slices, topics
from emberwatch_stream.store.topics import SLICE

_WITNESSES = 300
"""A word stays on show if one of this many posts, on either side of the erased one, holds it."""
_HEAD = 6
_TELLING = 24
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\([^u])|\\(?:u[0-9a-fA-F]*)?$")


def clear_rejects(connection: Connection, texts: Collection[str], author: str | None) -> None:
    """An excerpt is the start of a text, or of a raw record, which may stop within the text."""
    starts = defaultdict(set)
    for text in texts:
        starts[text[:_HEAD]].add(text[:_TELLING])
    heads = re.compile("|".join(map(re.escape, starts)) or "(?!)")

    def copies(excerpt: str) -> bool:
        return bool(author and author in excerpt) or any(
            start.startswith(excerpt[found.start() :][: len(start)])
            for found in heads.finditer(excerpt)
            for start in starts[found[0]]
        )

    rows = connection.execute(select(rejects.c.id, rejects.c.excerpt))
    ids = [id_ for id_, excerpt in rows if copies(excerpt) or copies(_unescaped(excerpt))]
    ours = bulk.among(connection, rejects.c.id, ids)
    connection.execute(update(rejects).where(ours).values(excerpt=""))


def clear_words(connection: Connection, erased: Sequence[Row[Any]]) -> None:
    """Take out of topics and alerts the words that only these texts, now blanked, supported."""
    bags = {row.id: set(words(row.text)) for row in erased}
    uses = Counter(word for bag in bags.values() for word in bag)
    if not uses:
        return
    # The tracker's own vocabulary is the analyst's to change, so it is told by hash.
    hashed = [(word_hash(word), count) for word, count in uses.items()]
    bulk.insert(connection, schema.erased_words, hashed, add=("posts",))
    for topic, time in _topics_touched(connection, erased, bags).items():
        _clear_topic(connection, topic, time, set(uses))
    _clear_alerts(connection, erased, bags)


def _topics_touched(
    connection: Connection, erased: Sequence[Row[Any]], bags: dict[int, set[str]]
) -> dict[int, int]:
    """Each topic that may show a word of these posts, and from which slice on."""
    touched: dict[int, int] = {}
    column, event = topic_slices.c, schema.topic_events.c
    for row in sorted(erased, key=lambda row: row.time):
        time = row.time - row.time % SLICE
        homes = [row.topic]
        if row.topic is None:
            # A story's first posts get no topic, and lend their words to the one that it becomes.
            soon = select(column.topic, column.words).where(column.time.between(time, time + DAY))
            homes = [t for t, shown in connection.execute(soon) if bags[row.id] & {*dict(shown)}]
        for topic in homes:
            touched.setdefault(topic, time)
    for topic, time in list(touched.items()):
        kin = select(event.topic, event.other).where(
            (event.topic == topic) | (event.other == topic)
        )
        for pair in connection.execute(kin.where(event.time >= time, event.other.is_not(None))):
            touched |= {other: min(time, touched.get(other, time)) for other in pair}
    return touched


def _clear_topic(connection: Connection, topic: int, time: int, erased: set[str]) -> None:
    column = topic_slices.c
    later = select(column.time, column.words).where(column.topic == topic, column.time >= time)
    slices = connection.execute(later).all()
    doubtful = erased & {word for _, shown in slices for word, _ in shown}
    ours = select(posts.c.text).where(posts.c.topic == topic)
    gone = _unsupported(connection, doubtful, ours, posts.c.time, time)
    if not gone:
        return
    changes = [(topic_slices, {"topic": topic, "time": at}, shown) for at, shown in slices]
    latest = connection.scalars(select(topics.c.words).filter_by(id=topic))
    changes += [(topics, {"id": topic}, shown) for shown in latest]
    for table, key, shown in changes:
        if (kept := [pair for pair in shown if pair[0] not in gone]) != shown:
            connection.execute(update(table).filter_by(**key).values(words=kept))


def _clear_alerts(
    connection: Connection, erased: Sequence[Row[Any]], bags: dict[int, set[str]]
) -> None:
    column = schema.alerts.c
    # A series that joins an alert may have been high since before the alert's own start.
    slack = 12 * HOUR
    first, last = min(row.time for row in erased), max(row.time for row in erased)
    around = (column.started_at <= last + slack, func.coalesce(column.resolved_at, first) >= first)
    for alert in alerts.find(connection, *around):
        during = range(alert.started_at - slack, (alert.resolved_at or last) + 1)
        used = {word for row in erased if row.time in during for word in bags[row.id]}
        told = select(outbox.c.seq, outbox.c.snapshot).where(outbox.c.alert == alert.id)
        snapshots = connection.execute(told).all()
        shown = {*alert.case.words, *(w for _, old in snapshots for w in old["case"]["words"])}
        ours, time = select(posts.c.text).where(posts.c.topic == alert.topic), posts.c.time
        if alert.topic is None:
            ours, time = (
                select(posts.c.text).join(mentions, mentions.c.post == posts.c.id),
                mentions.c.time,
            )
            ours = ours.where(mentions.c.group_id == alert.group_id)
        ours = ours.where(time >= during.start, time < (alert.resolved_at or last + slack))
        if gone := _unsupported(connection, used & shown, ours, time, alert.started_at):
            alert.case.words = _without(alert.case.words, gone)
            alerts.save(connection, alert)
            for seq, snapshot in snapshots:
                snapshot["case"]["words"] = _without(snapshot["case"]["words"], gone)
                connection.execute(update(outbox).filter_by(seq=seq).values(snapshot=snapshot))


def _unsupported(
    connection: Connection, doubtful: set[str], texts: Select[Any], time: Any, around: int
) -> set[str]:
    left = set(doubtful)
    texts = texts.limit(_WITNESSES)
    after, before = texts.where(time >= around), texts.where(time < around)
    for query in (after.order_by(time), before.order_by(time.desc())):
        for text in connection.scalars(query).all() if left else ():
            if left and text:
                left.difference_update(words(text))
    return left


def _without(listed: Iterable[str], gone: set[str]) -> list[str]:
    return [word for word in listed if word not in gone]


def _unescaped(excerpt: str) -> str:
    """The start of some JSON is not JSON, so no parser will read it."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else {"n": "\n"}.get(escape[2], escape[2] or "")

    return _ESCAPE.sub(character, excerpt) if "\\" in excerpt else ""
