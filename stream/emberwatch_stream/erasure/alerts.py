"""Taking erased posts out of alerts and their messages: out of the words, and of the evidence."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace
from sqlalchemy import BigInteger, Connection, bindparam, func, select, update

from emberwatch_stream.alerts import Alert, Case
from emberwatch_stream.analysis import cases
from emberwatch_stream.analysis.series import SIGNALS, Series
from emberwatch_stream.erasure.witnesses import Witnesses, unsupported
from emberwatch_stream.periods import END_OF_TIME
from emberwatch_stream.store import alerts, bulk, schema
from emberwatch_stream.store.counts import HOUR
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.schema import mentions, outbox, posts

_LEAD_IN = 12 * HOUR
"""A series that joins an alert may have been high since before the alert's own start."""
_DURING = (bindparam("start", type_=BigInteger), bindparam("end", type_=BigInteger))
_IN_TOPIC = Witnesses(
    select(posts.c.text, posts.c.time).where(
        posts.c.topic == bindparam("subject"), posts.c.time.between(*_DURING)
    ),
    posts.c.time,
)
_OF_GROUP = Witnesses(
    select(posts.c.text, mentions.c.time)
    .join_from(mentions, posts, posts.c.id == mentions.c.post)
    .where(mentions.c.group_id == bindparam("subject"), mentions.c.time.between(*_DURING)),
    mentions.c.time,
)


def clear(connection: Connection, gone: Sequence[StoredPost], bags: Mapping[int, set[str]]) -> None:
    """`bags` gives each post's words, by its id."""
    during = _during(connection, gone)
    told: dict[str, dict[int, Alert]] = defaultdict(dict)
    messages = select(outbox).where(bulk.among(connection, outbox.c.alert, during))
    for row in connection.execute(messages):
        told[row.alert][row.seq] = msgspec.convert(row.snapshot, Alert)

    for alert in alerts.find(connection, bulk.among(connection, schema.alerts.c.id, during)):
        ids = {post.id for post in during[alert.id] if _concerns(post, alert)}
        versions = [alert.case, *(old.case for old in told[alert.id].values())]
        shown = {word for case in versions for word in case.words}
        words = _unsupported(connection, alert, {w for id_ in ids for w in bags[id_] & shown})
        quoted = {post for case in versions for post in case.evidence} & bags.keys()
        if words or quoted:
            spares = _best_left(connection, alert) if quoted else []
            alerts.save(
                connection, replace(alert, case=_without(alert.case, words, quoted, spares))
            )
            for seq, old in told[alert.id].items():
                new = replace(old, case=_without(old.case, words, quoted, spares))
                snapshot = msgspec.to_builtins(new)
                connection.execute(update(outbox).filter_by(seq=seq).values(snapshot=snapshot))


def _during(connection: Connection, gone: Sequence[StoredPost]) -> dict[str, list[StoredPost]]:
    """By alert, the posts that fall in its time."""
    ordered = sorted(gone, key=lambda post: post.time)
    times = [post.time for post in ordered]
    column = schema.alerts.c
    start, end = column.started_at - _LEAD_IN, func.coalesce(column.resolved_at, END_OF_TIME)
    around = select(column.id, start, end).where(start <= times[-1], end > times[0])
    return {
        alert: found
        for alert, since, until in connection.execute(around).all()
        if (found := ordered[bisect_left(times, since) : bisect_left(times, until)])
    }


def _concerns(post: StoredPost, alert: Alert) -> bool:
    """A rebuild gives topics new ids, so any post may have been part of a topic's alert."""
    named = {mention.group_id for mention in post.mentions}
    return alert.kind == "topic" or not named.isdisjoint([alert.group_id, *alert.case.groups])


def _unsupported(connection: Connection, alert: Alert, doubtful: set[str]) -> set[str]:
    of_group = alert.topic is None
    witnesses = (_OF_GROUP if of_group else _IN_TOPIC).near(
        connection,
        alert.started_at,
        subject=alert.group_id if of_group else alert.topic,
        start=alert.started_at - _LEAD_IN,
        end=alert.resolved_at or END_OF_TIME,
    )
    return unsupported(doubtful, witnesses)[0]


def _best_left(connection: Connection, alert: Alert) -> list[int]:
    """The evidence that the analyst would choose from the posts that are still kept."""
    case, during = alert.case, (alert.started_at, alert.resolved_at or END_OF_TIME)
    if alert.topic is not None:
        queries = [Series(signal, str(alert.topic)).topic_posts(*during) for signal in SIGNALS]
    else:
        region = next((name for name, size in case.regions.items() if size == case.posts), "")
        watched = [Series(signal, str(alert.group_id), region) for signal in SIGNALS]
        queries = [series.group_posts(*during) for series in watched if series.kind == alert.kind]
    return cases.evidence(alert, cases.load(connection, queries), case.groups)


def _without(case: Case, words: Collection[str], ids: Collection[int], spares: list[int]) -> Case:
    evidence = [post for post in case.evidence if post not in ids]
    evidence += [post for post in spares if post not in evidence]
    return replace(
        case,
        words=[word for word in case.words if word not in words],
        evidence=evidence[: len(case.evidence)],
    )
