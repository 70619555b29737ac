"""Closed slices pass through the topic tracker, and each topic's hostility through a detector."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection, delete, func, select, update

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.spikes import Change, Detector
from emberwatch_models.topics import Tracker
from emberwatch_stream.analysis import rebuilds, slices
from emberwatch_stream.analysis.episodes import Episodes
from emberwatch_stream.analysis.families import Families
from emberwatch_stream.analysis.records import Episode, Kept, Update
from emberwatch_stream.analysis.rules import GROUP_SHARE, Rules
from emberwatch_stream.analysis.series import SIGNALS, Series
from emberwatch_stream.analysis.subjects import TopicSubjects
from emberwatch_stream.store import bulk, checkpoints, counts, ledger, schema, topics
from emberwatch_stream.store.schema import posts
from emberwatch_stream.store.topics import SLICE, FittedSlice

_PREVIEWED = 5000
"""An open slice is fitted again and again, so only until it has this many posts."""
_STEP = 168
"""Slices in one transaction."""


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
        done: list[FittedSlice] = []
        totals = []
        for time, total in stream:
            if fitted := self._fit(connection, self._tracker, time, time + SLICE):
                self._notes.last_slice = time
                done.append(fitted)
            totals.append((time // SLICE, "", total))
            if len(totals) == _STEP or sum(fitted.size for fitted in done) >= slices.PART:
                until = time + SLICE
                break
        rows = [
            (fitted.time // SLICE, Series(signal, str(topic)).name, getattr(part, signal))
            for fitted in done
            for topic, part in sorted(fitted.topics.items())
            for signal in SIGNALS
            if getattr(part, signal)
        ]
        self.cursor = until
        return done, self._detector.advance(until // SLICE, rows, totals)

    def alerts(self, connection: Connection, changes: Sequence[Change]) -> list[Update]:
        """Call this once the fitted slices are written, since it finds posts by their topic."""
        return self._episodes.follow(connection, changes, self.cursor)

    def preview(self, connection: Connection, closed: int) -> FittedSlice | None:
        """What the open slice looks like so far. The tracker learns nothing from it."""
        if slices.exceeds(connection, self.cursor, closed, _PREVIEWED):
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
        times = connection.scalars(select(hour).where(slices.READABLE).distinct()).all()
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
        return slices.fit(connection, tracker, self._lexicon, start, end, elapsed)
