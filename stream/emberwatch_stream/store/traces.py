"""What an erased text leaves outside its own row: words on show, and copies among the rejects."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select, update

from emberwatch_models.text import words
from emberwatch_models.topics import word_hash
from emberwatch_stream.periods import END_OF_TIME
from emberwatch_stream.store import alerts, bulk, schema
from emberwatch_stream.store.counts import DAY, HOUR
from emberwatch_stream.store.schema import mentions, outbox, posts, rejects, topic_slices, topics
from emberwatch_stream.store.topics import SLICE

_FIRST_WITNESSES = 10
_WITNESSES = 300
"""A word stays on show if one of this many posts, on either side of the erased one, holds it."""
_SOON = 2 * DAY
"""A post's words are weightiest when it is new: if they are not on show by then, they never are."""
_HEAD = 6
_TELLING = 24
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\([^u])|\\(?:u[0-9a-fA-F]*)?$")


def clear_rejects(connection: Connection, texts: Collection[str], author: str | None) -> None:
    """An excerpt is the start of a text, or of a raw record, which may stop within the text."""
    starts = {text[:_TELLING] for text in texts}
    whole = re.compile("|".join(map(re.escape, filter(None, [*starts, author]))) or "(?!)")
    cut_short = tuple({start[:size] for start in starts for size in range(_HEAD, _TELLING)})

    def copies(excerpt: str) -> bool:
        return excerpt.endswith(cut_short) or whole.search(excerpt) is not None

    rows = connection.execute(select(rejects.c.id, rejects.c.excerpt)).all()
    ids = [
        id_
        for id_, excerpt in rows
        if copies(excerpt) or ("\\" in excerpt and copies(_unescaped(excerpt)))
    ]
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
    by_topic: dict[tuple[int | None, int], set[str]] = defaultdict(set)
    for row in erased:
        by_topic[row.topic, row.time - row.time % SLICE] |= bags[row.id]
    for (home, time), used in by_topic.items():
        for topic, shown in _on_show(connection, home, time).items():
            ours = select(posts.c.text).where(posts.c.topic == topic)
            if gone := _unsupported(connection, used & shown, ours, posts.c.time, time):
                _clear_topic(connection, topic, time, gone)

    column = schema.alerts.c
    first, last = min(row.time for row in erased), max(row.time for row in erased)
    # A series that joins an alert may have been high since before the alert's own start.
    start, end = column.started_at - 12 * HOUR, func.coalesce(column.resolved_at, END_OF_TIME)
    around = select(column.id, start, end).where(start <= last, end >= first)
    for alert, since, until in connection.execute(around).all():
        if used := {word for r in erased if since <= r.time <= until for word in bags[r.id]}:
            _clear_alert(connection, alert, since, until, used)


def _on_show(connection: Connection, home: int | None, time: int) -> dict[int, set[str]]:
    """By topic, the words to which a post of this topic and slice may have added."""
    column, event = topic_slices.c, schema.topic_events.c
    soon = select(column.topic, column.words).where(column.time.between(time, time + _SOON))
    queries = [soon]
    # A story's first posts get no topic, and lend their words to whichever it becomes.
    if home is not None:
        kin = select(event.topic, event.other).where((event.topic == home) | (event.other == home))
        pairs = connection.execute(kin.where(event.time >= time))
        family = {home, *(topic for pair in pairs for topic in pair if topic is not None)}
        latest = select(topics.c.id, topics.c.words).where(topics.c.id.in_(family))
        queries = [soon.where(column.topic.in_(family)), latest]
    shown: dict[int, set[str]] = defaultdict(set)
    for query in queries:
        for topic, weighted in connection.execute(query):
            shown[topic].update(dict(weighted))
    return shown


def _clear_topic(connection: Connection, topic: int, time: int, gone: set[str]) -> None:
    column = topic_slices.c
    later = select(column.time, column.words).where(column.topic == topic, column.time >= time)
    slices = connection.execute(later).all()
    changes = [(topic_slices, {"topic": topic, "time": at}, shown) for at, shown in slices]
    latest = connection.scalars(select(topics.c.words).filter_by(id=topic))
    changes += [(topics, {"id": topic}, shown) for shown in latest]
    for table, key, shown in changes:
        if (kept := [pair for pair in shown if pair[0] not in gone]) != shown:
            connection.execute(update(table).filter_by(**key).values(words=kept))


def _clear_alert(
    connection: Connection, alert_id: str, start: int, end: int, used: set[str]
) -> None:
    [alert] = alerts.find(connection, schema.alerts.c.id == alert_id)
    told = select(outbox.c.seq, outbox.c.snapshot).where(outbox.c.alert == alert_id)
    snapshots = connection.execute(told).all()
    shown = {*alert.case.words, *(word for _, old in snapshots for word in old["case"]["words"])}
    ours, time = select(posts.c.text).where(posts.c.topic == alert.topic), posts.c.time
    if alert.topic is None:
        named = (mentions.c.post == posts.c.id) & (mentions.c.group_id == alert.group_id)
        ours, time = select(posts.c.text).join(mentions, named), mentions.c.time
    ours = ours.where(time.between(start, end))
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
    after, before = texts.where(time >= around), texts.where(time < around)
    # Most words are met within a few posts.
    for skipped, size in ((0, _FIRST_WITNESSES), (_FIRST_WITNESSES, _WITNESSES)):
        for query in (after.order_by(time), before.order_by(time.desc())) if left else ():
            for text in connection.scalars(query.offset(skipped).limit(size - skipped)).all():
                if left and text:
                    left.difference_update(words(text))
    return left


def _without(listed: Iterable[str], gone: set[str]) -> list[str]:
    return [word for word in listed if word not in gone]


def _unescaped(excerpt: str) -> str:
    """The start of some JSON is not JSON, so no parser will read it."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else {"n": "\n"}.get(escape[2], escape[2] or "")

    return _ESCAPE.sub(character, excerpt)
