"""Closed minutes pass through the detector, for each group and each group in a region."""

import msgspec
from sqlalchemy import Connection, func, or_, select

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.spikes import Detector
from emberwatch_stream.analysis import rebuilds
from emberwatch_stream.analysis.episodes import Episodes
from emberwatch_stream.analysis.families import Families
from emberwatch_stream.analysis.records import Episode, Kept, Update
from emberwatch_stream.analysis.rules import GROUP_SHARE, Rules
from emberwatch_stream.analysis.series import SIGNALS, Series
from emberwatch_stream.analysis.subjects import GroupSubjects
from emberwatch_stream.store import bulk, checkpoints, counts, ledger, schema
from emberwatch_stream.store.counts import DAY, MINUTE
from emberwatch_stream.store.schema import EVERYONE

_STEP = 1440
"""Minutes with posts in one step, which bounds its memory however far behind it is."""

Rows = list[tuple[int, str, int]]


class Notes(msgspec.Struct):
    version: int = 1
    learning: bool = True
    episodes: list[Episode] = []
    kept: list[Kept] = []
    fingerprints: dict[str, str] = {}
    """Of each group's words, as they were when its baseline was learned."""


class SpikeWatch:
    def __init__(self, connection: Connection, lexicon: Lexicon, rules: Rules) -> None:
        stored = checkpoints.load(connection, checkpoints.SPIKES)
        budget = rules.false_alerts * GROUP_SHARE
        self.cursor: int = stored.cursor if stored else 0
        self._notes = msgspec.convert(stored.notes, Notes) if stored else Notes()
        if stored and stored.state:
            self._detector = Detector.restore(stored.state, budget)
        else:
            self._detector = Detector(MINUTE, budget)
        self._fingerprints = lexicon.fingerprints()
        subjects = GroupSubjects(Families(lexicon))
        self._episodes = Episodes(subjects, MINUTE, self._notes.episodes, self._notes.kept)

    def step(self, connection: Connection, closed: int) -> list[Update] | None:
        """Analyse some of the minutes before `closed`. None: there are none left."""
        if closed <= self.cursor:
            return None
        if self._notes.fingerprints != self._fingerprints:
            # Posts that a new word matches were never stored, so no rebuild can put them in the
            # baseline. The detector is told of the edit where the loaded past ends.
            past = ledger.read(connection).quiet_until
            if self._notes.fingerprints and self.cursor < past:
                closed = min(closed, past)
            else:
                self._relearn(connection)
        stream = counts.totals(connection, MINUTE, self.cursor, closed, limit=_STEP)
        until = stream[-1][0] + MINUTE if len(stream) == _STEP else closed
        totals = [(time // MINUTE, "", posts) for time, posts in stream]
        totals += self._regional_totals(connection, until)
        rows = self._counts(connection, until)
        changes = self._detector.advance(until // MINUTE, sorted(rows), sorted(totals))
        self.cursor = until
        return self._episodes.follow(connection, changes, until)

    def checkpoint(self) -> tuple[int, Notes, bytes]:
        self._notes.learning = self._detector.learning
        return self.cursor, self._notes, self._detector.dump()

    @staticmethod
    def reset(connection: Connection) -> None:
        stored = checkpoints.load(connection, checkpoints.SPIKES)
        if stored:
            ours = schema.alerts.c.kind.in_(("hostility", "conflict"))
            kept = rebuilds.clear_alerts(connection, ours, ledger.read(connection).quiet_until)
            notes = Notes(kept=kept, fingerprints=stored.notes["fingerprints"])
            checkpoints.save(connection, checkpoints.SPIKES, 0, notes, b"")

    def _relearn(self, connection: Connection) -> None:
        known, self._notes.fingerprints = self._notes.fingerprints, self._fingerprints
        edited = [group for group, words in self._fingerprints.items() if known.get(group) != words]
        if known and edited:
            column = schema.rollups.c
            by_region = (column.grain == DAY, column.facet == "region", column.group_id == EVERYONE)
            regions = {"", *connection.scalars(select(column.value).where(*by_region).distinct())}
            self._detector.relearn(
                Series(signal, group, region).name
                for group in edited
                for region in sorted(regions)
                for signal in SIGNALS
            )

    def _regional_totals(self, connection: Connection, until: int) -> Rows:
        column = schema.counts.c
        query = (
            select(column.time, column.region, func.sum(column.posts))
            .where(column.group_id == EVERYONE, column.time >= self.cursor, column.time < until)
            .where(column.region != "")
            .group_by(column.time, column.region)
        )
        return [(time // MINUTE, region, n) for time, region, n in connection.execute(query)]

    def _counts(self, connection: Connection, until: int) -> Rows:
        column = schema.counts.c
        key = (column.group_id, column.time, column.region)
        query = (
            select(*key, *(func.sum(column[signal]) for signal in SIGNALS))
            .where(bulk.among(connection, column.group_id, self._fingerprints))
            .where(column.time >= self.cursor, column.time < until)
            .where(or_(*(column[signal] > 0 for signal in SIGNALS)))
            .group_by(*key)
        )
        sums: dict[tuple[int, str], int] = {}
        for group, time, region, *amounts in connection.execute(query):
            for signal, amount in zip(SIGNALS, amounts, strict=True):
                for place in {"", region} if amount else ():
                    cell = (time // MINUTE, Series(signal, group, place).name)
                    sums[cell] = sums.get(cell, 0) + amount
        return [(*cell, amount) for cell, amount in sums.items()]
