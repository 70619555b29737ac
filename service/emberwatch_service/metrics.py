"""Every Prometheus metric, read from the database at the moment of a scrape.

So all processes on one database export the same values, apart from `ready`, `database_up` and
`process_*`: combine them with `max`, never `sum`.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import SQLAlchemyError

from emberwatch_models.lexicon import Group
from emberwatch_stream.alerts import SEVERITIES, Kind
from emberwatch_stream.store import bulk, checkpoints, counts, ledger, outbox, partitions, schema
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.schema import EVERYONE

RECENT = 3600
RECENT_TOPICS = 3 * 3600
TOPICS = 10
_OUTCOMES = ("matched", "unmatched", "duplicates", "rejected", "skipped")
_SIGNALS = ("mentions", "hostile", "conflict", "violence")

Samples = Mapping[Any, float]
"""Values by their label, or by a tuple of labels."""


class Metrics:
    def __init__(
        self,
        database: Database,
        groups: Mapping[str, Group],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._database = database
        self._groups = sorted(groups)
        self._clock = clock
        self._ready = False
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def set_ready(self, ready: bool) -> None:
        self._ready = ready

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        now = self._clock()
        try:
            with self._database.read() as connection:
                stored = [
                    *_intake(connection),
                    *_analysis(connection, now),
                    *_groups(connection, self._groups, now),
                    *_alerts(connection),
                    *_topics(connection, now),
                    *_routes(connection, now),
                ]
        except SQLAlchemyError:
            stored = []
        yield _gauge("ready", "1 if this process reports no problem.", self._ready)
        yield _gauge("database_up", "1 if this process could read the database.", bool(stored))
        yield from stored


def _intake(connection: Connection) -> Iterator[Metric]:
    totals = ledger.read(connection)
    yield _counter(
        "records",
        "Records read, by what became of them.",
        {outcome: getattr(totals, outcome) for outcome in _OUTCOMES},
        "outcome",
    )
    yield _counter(
        "revisions",
        "Edits and deletions applied to stored posts.",
        {"updated": totals.updated, "deleted": totals.deleted},
        "kind",
    )
    yield _gauge("late_posts", "Posts that came after their minute was analysed.", totals.late)
    rows = partitions.every(connection)
    yield _gauge(
        "last_arrival_timestamp_seconds",
        "When a post last arrived; 0 if none has.",
        max((row.arrived_at or 0 for row in rows), default=0),
    )
    kafka = partitions.followed(rows)
    yield _gauge(
        "kafka_lag_records",
        "Records on the broker that are not stored yet.",
        {(r.topic, r.number): max(0, (r.end_offset or 0) - (r.next_offset or 0)) for r in kafka},
        "topic",
        "partition",
    )
    yield _gauge(
        "kafka_checked_timestamp_seconds",
        "When a worker last reported on a topic. The lag is as old as this.",
        {row.topic: row.checked_at for row in sorted(kafka, key=lambda row: row.checked_at)},
        "topic",
    )


def _analysis(connection: Connection, now: float) -> Iterator[Metric]:
    newest = partitions.newest(partitions.every(connection)) or 0
    first = next(iter(counts.totals(connection, counts.MINUTE, 0, newest, limit=1)), (newest,))[0]
    stages = (checkpoints.SPIKES, checkpoints.TOPICS)
    yield _gauge(
        "analysis_lag_seconds",
        "How far analysis is behind the newest post, in the posts' own time.",
        {s: max(0, newest - (checkpoints.cursor(connection, s) or first)) for s in stages},
        "stage",
    )
    held_until = connection.execute(select(schema.lease.c.expires_at)).scalar_one()
    yield _gauge("analyst_up", "1 if some process is the analyst.", held_until > now)
    yield _gauge(
        "learning",
        "1 while the detector has yet to learn the stream's rhythm.",
        checkpoints.learning(connection),
    )
    waiting = select(func.count()).where(schema.reviews.c.decision.is_(None))
    yield _gauge(
        "review_queue",
        "Calls to violence that wait for a moderator.",
        connection.execute(waiting).scalar_one(),
    )


def _groups(connection: Connection, groups: Sequence[str], now: float) -> Iterator[Metric]:
    """Gauges over the posts' own time, since a counter would leap when an archive is loaded."""
    row = schema.rollups.c
    recent = (
        select(row.group_id, *(func.sum(row[name]) for name in ("posts", *_SIGNALS[1:])))
        .where(row.grain == counts.MINUTE, row.facet == "", row.value == "")
        .where(bulk.among(connection, row.group_id, [EVERYONE, *groups]))
        .where(row.time > int(now) - RECENT, row.time <= int(now))
        .group_by(row.group_id)
    )
    sums = {group: rest for group, *rest in connection.execute(recent).all()}
    nothing = [0] * len(_SIGNALS)
    yield _gauge("recent_posts", "Posts dated in the last hour.", sums.get(EVERYONE, nothing)[0])
    yield _gauge(
        "group_recent_posts",
        "Posts dated in the last hour that name a group, and those of them with each signal.",
        {
            (group, signal): value
            for group in groups
            for signal, value in zip(_SIGNALS, sums.get(group, nothing), strict=True)
        },
        "group",
        "signal",
    )


def _alerts(connection: Connection) -> Iterator[Metric]:
    alert, kinds = schema.alerts.c, get_args(Kind)
    opened = Counter({("", kind, severity): 0 for kind in kinds for severity in SEVERITIES})
    figures: dict[tuple[str, ...], float] = {}
    live = select(*alert["group_id", "kind", "severity", "observed", "expected"])
    live = live.where(alert.resolved_at.is_(None), ~alert.history).order_by(alert.fired_at)
    for group, kind, severity, observed, expected in connection.execute(live):
        opened[group or "", kind, severity] += 1
        figures[group or "", kind, "observed"] = observed
        figures[group or "", kind, "expected"] = expected
    yield _gauge("alerts_open", "Open alerts, less history.", opened, "group", "kind", "severity")
    yield _gauge(
        "spike_posts",
        "Posts observed and expected in a group's latest open alert of each kind.",
        figures,
        "group",
        "kind",
        "figure",
    )
    paged = select(alert.kind, func.count()).where(alert.paged).group_by(alert.kind)
    fired = dict.fromkeys(kinds, 0) | dict(connection.execute(paged).all())
    yield _counter("alerts_fired", "Alerts that paged.", fired, "kind")


def _topics(connection: Connection, now: float) -> Iterator[Metric]:
    part, topic = schema.topic_slices.c, schema.topics.c
    recent = (part.time > int(now) - RECENT_TOPICS, part.time <= int(now))
    # A slice's size is not stored, but a topic's strength is its share of it.
    sizes = select(func.max(part.posts / part.strength)).where(*recent, part.strength > 0)
    size = sum(connection.scalars(sizes.group_by(part.time)))
    posts = func.sum(part.posts)
    strongest = (
        select(part.topic, posts, func.sum(part.hostile), func.sum(part.conflict))
        .join(schema.topics, topic.id == part.topic)
        .where(*recent, part.strength > 0, ~topic.muted)
        .group_by(part.topic)
        .order_by(posts.desc(), part.topic)
        .limit(TOPICS)
    )
    rows = [(name, *map(int, sums)) for name, *sums in connection.execute(strongest)]
    yield _gauge(
        "topic_strength_ratio",
        "For the strongest topics of the last three hours: their share of posts that name a group.",
        {name: count / size for name, count, _, _ in rows},
        "topic",
    )
    yield _gauge(
        "topic_hostile_ratio",
        "The share of such a topic's posts that are hostile.",
        {name: hostile / count for name, count, hostile, _ in rows},
        "topic",
    )
    yield _gauge(
        "topic_conflict_ratio",
        "The share of such a topic's posts that tell of conflict.",
        {name: conflict / count for name, count, _, conflict in rows},
        "topic",
    )


def _routes(connection: Connection, now: float) -> Iterator[Metric]:
    states = outbox.states(connection)

    def each(value: Callable[[outbox.RouteState], float]) -> tuple[Samples, str]:
        return {state.name: value(state) for state in states}, "route"

    yield _counter("route_delivered", "Messages delivered.", *each(lambda s: s.delivered))
    yield _counter("route_failed", "Messages given up on.", *each(lambda s: s.failed))
    yield _gauge("route_pending", "Messages that wait to be sent.", *each(lambda s: s.pending))
    yield _gauge(
        "route_delay_seconds",
        "How long the oldest waiting message has waited.",
        *each(lambda s: 0 if s.waiting_since is None else max(0, now - s.waiting_since)),
    )
    yield _gauge(
        "route_errors", "Failed tries since the last success.", *each(lambda s: s.attempts)
    )
    yield _gauge(
        "route_disabled", "1 after the receiver answered 410.", *each(lambda s: s.disabled)
    )


def _gauge(name: str, meaning: str, samples: Samples | float, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"emberwatch_{name}", meaning, labels=labels), samples)


def _counter(name: str, meaning: str, samples: Samples, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"emberwatch_{name}", meaning, labels=labels), samples)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, samples: Samples | float) -> Metric:
    pairs: Iterable[Any] = samples.items() if isinstance(samples, Mapping) else [((), samples)]
    for key, value in pairs:
        family.add_metric(list(map(str, key)) if isinstance(key, tuple) else [str(key)], value)
    return family
