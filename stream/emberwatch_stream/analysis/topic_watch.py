"""Closed slices pass through the topic tracker, and each topic's hostility through a detector."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, delete, func, select, tuple_, update

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.spikes import Change, Detector
from emberwatch_models.topics import Document, Tracker
from emberwatch_stream.analysis import rebuilds
from emberwatch_stream.analysis.episodes import Episodes
from emberwatch_stream.analysis.families import Families
from emberwatch_stream.analysis.records import Episode, Kept, Update
from emberwatch_stream.analysis.rules import GROUP_SHARE, Rules
from emberwatch_stream.analysis.series import SIGNALS, Series
from emberwatch_stream.analysis.subjects import TopicSubjects
from emberwatch_stream.store import bulk, checkpoints, counts, ledger, schema, topics
from emberwatch_stream.store.posts import LIKELY
from emberwatch_stream.store.schema import mentions, posts
from emberwatch_stream.store.topics import SLICE, FittedSlice, SliceTopic

_PART = 20_000
"""A slice is fitted this many posts at a time, which bounds memory however busy the hour."""
_PREVIEWED = 5000
"""An open slice is fitted again and again, so only until it has this many posts."""
_STEP = 168
_TYPICAL = 5
_READABLE = posts.c.text.is_not(None)


class Notes(msgspec.Struct):
    version: int = 1
    first_id: int = 1
    last_slice: int | None = None
    tracker_bytes: int = 0
    """The state is the tracker's, and then the detector's."""
    episodes: list[Episode] = []
    kept: list[Kept] = []


class TopicWatch:
    def __init__(self, connection: Connection, lexicon: Lexicon, rules: Rules) -> None:
        stored = checkpoints.load(connection, checkpoints.TOPICS)
        budget = rules.false_alerts * (1 - GROUP_SHARE)
        self.cursor: int = stored.cursor if stored else 0
        self._notes = msgspec.convert(stored.notes, Notes) if stored else Notes()
        if stored and stored.state:
            self._tracker = Tracker.restore(stored.state[: self._notes.tracker_bytes])
            self._detector = Detector.restore(stored.state[self._notes.tracker_bytes :], budget)
        else:
            self._tracker = Tracker(first_id=self._notes.first_id)
            self._detector = Detector(SLICE, budget)
        self._lexicon = lexicon
        subjects = TopicSubjects(Families(lexicon))
        self._episodes = Episodes(subjects, SLICE, self._notes.episodes, self._notes.kept)

    def fit(self, connection: Connection, closed: int) -> tuple[list[FittedSlice], list[Change]]:
        """Fit some of the slices that end by `closed`, and move the cursor past them."""
        until = closed // SLICE * SLICE
        stream = counts.totals(connection, SLICE, self.cursor, until, limit=_STEP)
        slices: list[FittedSlice] = []
        totals = []
        for time, total in stream:
            if fitted := self._fit(connection, self._tracker, time, time + SLICE):
                self._notes.last_slice = time
                slices.append(fitted)
            totals.append((time // SLICE, "", total))
            if len(totals) == _STEP or sum(fitted.size for fitted in slices) >= _PART:
                until = time + SLICE
                break
        rows = [
            (fitted.time // SLICE, Series(signal, str(topic)).name, getattr(part, signal))
            for fitted in slices
            for topic, part in sorted(fitted.topics.items())
            for signal in SIGNALS
            if getattr(part, signal)
        ]
        self.cursor = until
        return slices, self._detector.advance(until // SLICE, rows, totals)

    def alerts(self, connection: Connection, changes: Sequence[Change]) -> list[Update]:
        """Call this once the fitted slices are written, since it finds posts by their topic."""
        return self._episodes.follow(connection, changes, self.cursor)

    def preview(self, connection: Connection, closed: int) -> FittedSlice | None:
        """What the open slice looks like so far. The tracker learns nothing from it."""
        if connection.scalar(
            select(posts.c.id).where(*_during(self.cursor, closed)).offset(_PREVIEWED).limit(1)
        ):
            return None
        return self._fit(connection, Tracker.restore(self._tracker.dump()), self.cursor, closed)

    def owes_erasure(self, connection: Connection) -> bool:
        return connection.execute(select(schema.erased_words).limit(1)).first() is not None

    def redact(self, connection: Connection) -> None:
        """Drop from the tracker the words that only erased posts used."""
        owed = connection.execute(delete(schema.erased_words).returning(schema.erased_words))
        self._tracker.redact({row.hash: row.posts for row in owed})

    def checkpoint(self) -> tuple[int, Notes, bytes]:
        tracker = self._tracker.dump()
        self._notes.tracker_bytes = len(tracker)
        return self.cursor, self._notes, tracker + self._detector.dump()

    @staticmethod
    def reset(connection: Connection) -> None:
        """Drop what can be found again. Slices whose texts have all expired cannot, and stay."""
        hour = posts.c.time - posts.c.time % SLICE
        times = connection.scalars(select(hour).where(_READABLE).distinct()).all()
        touched = topics.clear(connection, times)
        assigned = posts.c.topic.is_not(None) & bulk.among(connection, hour, times)
        connection.execute(update(posts).where(assigned).values(topic=None, fit=None))
        topics.unseat_labels(connection, touched)
        topics.summarise(connection, touched)
        last_id = connection.scalar(select(func.max(schema.topics.c.id))) or 0
        ours = schema.alerts.c.kind == "topic"
        kept = rebuilds.clear_alerts(connection, ours, ledger.read(connection).quiet_until)
        notes = Notes(first_id=max(last_id, 0) + 1, kept=kept)
        checkpoints.save(connection, checkpoints.TOPICS, 0, notes, b"")

    def _fit(
        self, connection: Connection, tracker: Tracker, start: int, end: int
    ) -> FittedSlice | None:
        last = self._notes.last_slice
        elapsed = 1 if last is None else (start - last) // SLICE
        fitted = FittedSlice(start)
        for rows in _parts(connection, start, end):
            found = tracker.update([Document(r.text, r.time, r.source) for r in rows], elapsed)
            elapsed = 0
            # A topic's words are shown on dashboards and in lists, where nothing is blurred.
            slurs = self._lexicon.slurs_among([w for one in found.topics for w, _ in one.words])
            for topic in found.topics:
                part = fitted.topics.setdefault(topic.id, SliceTopic())
                part.words = [pair for pair in topic.words if pair[0] not in slurs]
                part.typical = [rows[index].id for index in topic.typical[:_TYPICAL]]
            _tally(connection, fitted, rows, found.assigned)
            ids = [row.id for row in rows]
            fitted.assigned += zip(ids, found.assigned, map(float, found.fit), strict=True)
            fitted.events += [(event.topic, event.kind, event.other) for event in found.events]
            fitted.size += len(rows)
        return fitted if fitted.size else None


def _during(start: int, end: int) -> tuple[Any, ...]:
    return posts.c.time >= start, posts.c.time < end, _READABLE


def _parts(connection: Connection, start: int, end: int) -> Iterator[Sequence[Row[Any]]]:
    order = posts.c["time", "key"]
    query = select(*order, *posts.c["id", "text", "source", "conflict"]).order_by(*order)
    rows = connection.execute(query.where(*_during(start, end)).limit(_PART)).all()
    while rows:
        yield rows
        if len(rows) < _PART:
            return
        later = (*_during(rows[-1].time, end), tuple_(*order) > tuple(rows[-1][:2]))
        rows = connection.execute(query.where(*later).limit(_PART)).all()


def _tally(
    connection: Connection,
    fitted: FittedSlice,
    rows: Sequence[Row[Any]],
    assigned: Sequence[int | None],
) -> None:
    parts = {}
    for row, topic in zip(rows, assigned, strict=True):
        if topic is not None:
            part = parts[row.id] = fitted.topics.setdefault(topic, SliceTopic())
            part.posts += 1
            part.conflict += (row.conflict or 0) >= LIKELY
    named = select(*mentions.c["post", "group_id", "attitude"])
    hostile = set()
    for post, group, attitude in connection.execute(
        named.where(bulk.among(connection, mentions.c.post, parts))
    ):
        sums = parts[post].groups.setdefault(group, [0, 0])
        sums[0] += 1
        if attitude == "hostile":
            sums[1] += 1
            hostile.add(post)
    for post in hostile:
        parts[post].hostile += 1
