"""From the detector's spikes to alerts: one for each event, however many series it moves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec
import xxhash
from msgspec.structs import replace
from sqlalchemy import Connection

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.spikes import Change
from emberwatch_stream.alerts import Alert, Event
from emberwatch_stream.analysis import cases
from emberwatch_stream.analysis.series import SAMPLE, Series
from emberwatch_stream.store import alerts, counts
from emberwatch_stream.store.posts import StoredPost

_FIRST_REVIEW = 300
_SLOWEST_REVIEW = 3600


class Episode(msgspec.Struct):
    """An open alert, as the analyst's checkpoint keeps it."""

    alert: Alert
    lead: str
    """The series whose figures the alert shows."""
    series: dict[str, int]
    """Every series that has joined, and since when it has been high."""
    spiking: list[str]
    groups: list[str]
    usual_share: float = 0.0
    """The lead's expected posts over the stream's, to bring the figures up to date."""
    review_at: int = 0


class Kept(msgspec.Struct):
    """An alert from before a rebuild, which lends its id to the same event when it is found."""

    id: str
    group: str | None
    start: int
    end: int


@dataclass(frozen=True)
class Update:
    """An alert as it stood at `time`, and what had just happened to it, if anything."""

    alert: Alert
    event: Event | None
    time: int
    parents: Sequence[str] = ()
    """Of the alert's group."""
    post_times: Sequence[int] = ()


class Subjects(Protocol):
    """What differs between watching groups and watching topics."""

    lexicon: Lexicon
    broad: set[str]
    """Parents whose children have too little in common to be one event."""

    def posts(
        self, connection: Connection, series: Iterable[tuple[Series, int]], end: int
    ) -> list[StoredPost]:
        """The posts that each series has counted since its time."""

    def target(self, series: Series, found: Sequence[StoredPost]) -> str | None:
        """The group that a spike is about."""

    def home(
        self, series: Series, found: Sequence[StoredPost], episodes: Sequence[Episode], now: int
    ) -> Episode | None:
        """The open episode that a new spike is part of."""

    def alert(
        self, connection: Connection, series: Series, found: Sequence[StoredPost], draft: Alert
    ) -> Alert | None:
        """Finish a new alert, or say with None that it would tell nothing new."""

    def core(self, episode: Episode) -> list[str]:
        """The target and its family. The other groups are only named in passing."""

    def with_parents(self, groups: Sequence[str]) -> list[str]: ...


def alert_id(*identity: object) -> str:
    """The same on every replay of the same posts."""
    return xxhash.xxh3_64_hexdigest(repr(identity).encode())


class Episodes:
    """Keeps the lists that it is given up to date, so that a checkpoint can hold them."""

    def __init__(
        self, subjects: Subjects, tick: int, episodes: list[Episode], kept: list[Kept]
    ) -> None:
        self._kept = kept
        self._subjects = subjects
        self._tick = tick
        self.open = episodes

    def follow(self, connection: Connection, changes: Sequence[Change], until: int) -> list[Update]:
        """Take the detector's changes up to `until`. Where calls end changes nothing."""
        due: dict[int, list[Change]] = {}
        for change in sorted(changes, key=self._precedence):
            due.setdefault((change.tick + 1) * self._tick, []).append(change)
        updates = []
        while times := [t for t in (*due, *(e.review_at for e in self.open)) if t <= until]:
            now = min(times)
            before = {episode.alert.id: episode.alert for episode in self.open}
            for change in due.pop(now, ()):
                self._apply(connection, change, now)
            for episode in [episode for episode in self.open if episode.review_at <= now]:
                times = [post.time for post in self._review(connection, episode, now)]
                alert = episode.alert
                parents = self._subjects.with_parents([str(alert.group_id)])[1:]
                updates.append(Update(alert, _event(before, alert), now, parents, times))
        return updates + self._outlived(connection, until)

    def _precedence(self, change: Change) -> tuple[object, ...]:
        # Closes come last, so that an event passing from one series to another stays one alert.
        series = Series.named(change.series)
        order = (series.subject in self._subjects.broad, _rank(series), -round(change.surprise, 6))
        return change.kind == "close", order, change.series

    def _adopt(self, alert: Alert) -> Alert:
        for old in self._kept:
            if old.group == alert.group_id and old.start <= alert.fired_at <= old.end:
                self._kept.remove(old)
                return replace(alert, id=old.id)
        return alert

    def _outlived(self, connection: Connection, until: int) -> list[Update]:
        """Resolve the kept alerts that a rebuild has passed and did not find again."""
        passed = [old for old in self._kept if old.end <= until]
        self._kept[:] = [old for old in self._kept if old.end > until]
        left = [alert for old in passed if (alert := alerts.get(connection, old.id))]
        return [Update(replace(alert, resolved_at=until), "resolved", until) for alert in left]

    def _apply(self, connection: Connection, change: Change, now: int) -> None:
        episode = next((e for e in self.open if change.series in e.spiking), None)
        if episode and change.kind == "grow" and change.series != episode.lead:
            # What was named in passing may have become an event of its own.
            episode.spiking.remove(change.series)
            episode.review_at = now
            episode = self._place(connection, change, now)
        elif change.kind == "open":
            episode = self._place(connection, change, now)
        if episode is None:
            return
        if change.kind == "close":
            episode.spiking.remove(change.series)
        if change.series == episode.lead:
            figures = {"observed": change.observed, "expected": round(change.expected, 3)}
            episode.alert = replace(episode.alert, **figures)
            volume = _volume(connection, change.since * self._tick, now)
            episode.usual_share = change.expected / max(volume, 1)
        if change.kind != "close" or not episode.spiking:
            episode.review_at = now

    def _place(self, connection: Connection, change: Change, now: int) -> Episode | None:
        series, since = Series.named(change.series), change.since * self._tick
        found = self._subjects.posts(connection, [(series, since)], now)
        target = self._subjects.target(series, found)
        episode = self._subjects.home(series, found, self.open, now)
        if episode is None:
            draft = Alert(
                id=alert_id(change.series, now),
                kind="hostility" if series.signal == "hostile" else "conflict",
                group_id=target,
                started_at=since,
                fired_at=now,
                observed=0,
                expected=0,
            )
            alert = self._subjects.alert(connection, series, found, draft)
            if alert is None:
                return None
            episode = Episode(self._adopt(alert), change.series, {}, [], [])
            self.open.append(episode)
        elif series.subject == episode.alert.group_id and _leads(series, episode):
            episode.lead = change.series
            kind = "hostility" if series.signal == "hostile" else "conflict"
            episode.alert = replace(episode.alert, kind=kind, started_at=since)
        episode.series.setdefault(change.series, since)
        episode.spiking.append(change.series)
        if target and target not in self._subjects.with_parents(episode.groups):
            episode.groups.append(target)
        return episode

    def _review(self, connection: Connection, episode: Episode, now: int) -> list[StoredPost]:
        """Read the posts again: calls to violence may begin with no rise in the counts."""
        alert, lead = episode.alert, Series.named(episode.lead)
        if alert.topic is None:
            # While only a parent's series has spiked, its expected level errs on the high side.
            lead = lead._replace(subject=str(alert.group_id))
        if episode.lead in episode.spiking or lead.name != episode.lead:
            own = self._subjects.posts(connection, [(lead, alert.started_at)], now)
            if len(own) < SAMPLE:
                expected = episode.usual_share * _volume(connection, alert.started_at, now)
                alert = replace(alert, observed=len(own), expected=round(expected, 3))
        members, core = [(lead, alert.started_at)], self._subjects.core(episode)
        for name, since in episode.series.items():
            series = Series.named(name)
            if series.signal == lead.signal and series.subject in core:
                members.append((series, since))
        found = self._subjects.posts(connection, members, now)
        groups = self._subjects.with_parents(episode.groups)
        alert = replace(
            alert, case=cases.make(connection, alert, found, groups, self._subjects.lexicon)
        )
        if episode.spiking:
            episode.alert = replace(alert, severity=cases.severity(alert))
        else:
            episode.alert = replace(alert, resolved_at=now)
            self.open.remove(episode)
        wait = min(max((now - alert.fired_at) // 2, _FIRST_REVIEW), _SLOWEST_REVIEW)
        episode.review_at = now + -(-wait // self._tick) * self._tick
        return found


def _volume(connection: Connection, start: int, end: int) -> int:
    return sum(posts for _, posts in counts.totals(connection, counts.MINUTE, start, end))


def _rank(series: Series) -> tuple[bool, bool]:
    """Hostility says more than conflict, and the whole stream more than one region."""
    return series.signal != "hostile", bool(series.region)


def _leads(series: Series, episode: Episode) -> bool:
    lead = Series.named(episode.lead)
    return (_rank(series), False) < (_rank(lead), lead.subject != series.subject)


def _event(before: dict[str, Alert], alert: Alert) -> Event | None:
    earlier = before.get(alert.id)
    if earlier is None:
        return "opened"
    if alert.resolved_at is not None:
        return "resolved"
    if alert.severity != earlier.severity:
        return "escalated"
    new_regions = alert.case.regions.keys() - earlier.case.regions.keys()
    return "widened" if new_regions or alert.case.groups != earlier.case.groups else None
