"""From the detector's spikes to alerts: one for each event, however many series it moves."""

import math
from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import Connection

from emberwatch_models.spikes import Change
from emberwatch_stream.alerts import Alert, Event, alert_id
from emberwatch_stream.analysis import cases
from emberwatch_stream.analysis.records import Episode, Kept, Update
from emberwatch_stream.analysis.series import SAMPLE, Series
from emberwatch_stream.analysis.subjects import Spike, Subjects
from emberwatch_stream.store import alerts, counts
from emberwatch_stream.store.posts import StoredPost

_FIRST_REVIEW = 300
_SLOWEST_REVIEW = 3600


class Episodes:
    """Keeps the lists that it is given up to date, so that a checkpoint can hold them."""

    def __init__(
        self, subjects: Subjects, tick: int, episodes: list[Episode], kept: list[Kept]
    ) -> None:
        self._families = subjects.families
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
                posted = [post.time for post in self._review(connection, episode, now)]
                alert = episode.alert
                parents = self._families.lexicon.ancestors(str(alert.group_id))
                updates.append(Update(alert, _event(before, alert), now, parents, posted))
                # Erasure cannot reach the checkpoint, and each review finds these anew.
                episode.alert = replace(alert, case=replace(alert.case, words=[], evidence=[]))
        return updates + self._outlived(connection, until)

    def _precedence(self, change: Change) -> tuple[object, ...]:
        # Closes come last, so that an event passing from one series to another stays one alert.
        series = Series.named(change.series)
        order = (series.subject in self._families.broad, _rank(series), -round(change.surprise, 6))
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
        elif episode is None and change.kind != "close":
            # Also a topic's spike that told nothing new when it opened, and has grown since.
            episode = self._place(connection, change, now)
        if episode is None:
            return
        if change.kind == "close":
            episode.spiking.remove(change.series)
        if change.series == episode.lead:
            figures = {"observed": change.observed, "expected": round(change.expected, 3)}
            episode.alert = replace(episode.alert, **figures)
            volume = counts.volume(connection, change.since * self._tick, now)
            episode.usual_share = change.expected / max(volume, 1)
        if change.kind != "close" or not episode.spiking:
            episode.review_at = now

    def _place(self, connection: Connection, change: Change, now: int) -> Episode | None:
        series, since = Series.named(change.series), change.since * self._tick
        found = cases.load(connection, [self._subjects.posts(series, since, now)])
        spike = Spike(series, now, found)
        target = self._subjects.target(spike)
        episode = self._subjects.home(spike, target, self.open)
        if episode is None:
            draft = Alert(
                id=alert_id(change.series, now),
                kind=series.kind,
                group_id=target,
                started_at=since,
                fired_at=now,
                observed=0,
                expected=0,
            )
            alert = self._subjects.alert(connection, spike, draft)
            if alert is None:
                return None
            episode = Episode(self._adopt(alert), change.series, {}, [], [])
            self.open.append(episode)
        elif series.subject == episode.alert.group_id and _leads(series, episode):
            episode.lead = change.series
            episode.alert = replace(episode.alert, kind=series.kind, started_at=since)
        episode.series.setdefault(change.series, since)
        episode.spiking.append(change.series)
        if target and target not in self._families.with_parents(*episode.groups):
            episode.groups.append(target)
        return episode

    def _review(self, connection: Connection, episode: Episode, now: int) -> list[StoredPost]:
        """Read the posts again: calls to violence may begin with no rise in the counts."""
        alert, lead = episode.alert, Series.named(episode.lead)
        if alert.topic is None:
            # While only a parent's series has spiked, its expected level errs on the high side.
            lead = lead._replace(subject=str(alert.group_id))
        if episode.lead in episode.spiking or lead.name != episode.lead:
            own = connection.execute(self._subjects.posts(lead, alert.started_at, now)).all()
            if len(own) < SAMPLE:
                expected = episode.usual_share * counts.volume(connection, alert.started_at, now)
                alert = replace(alert, observed=len(own), expected=round(expected, 3))
        members, core = {(lead, alert.started_at)}, self._families.core(episode)
        for name, since in episode.series.items():
            series = Series.named(name)
            if series.signal == lead.signal and series.subject in core:
                members.add((series, since))
        found = cases.load(connection, [self._subjects.posts(*member, now) for member in members])
        groups = self._families.with_parents(*episode.groups)
        case = cases.make(connection, alert, found, groups, self._families.lexicon)
        alert = replace(alert, case=case)
        if episode.spiking:
            episode.alert = replace(alert, severity=cases.severity(alert))
        else:
            episode.alert = replace(alert, resolved_at=now)
            self.open.remove(episode)
        wait = min(max((now - alert.fired_at) // 2, _FIRST_REVIEW), _SLOWEST_REVIEW)
        episode.review_at = now + math.ceil(wait / self._tick) * self._tick
        return found


def _rank(series: Series) -> tuple[bool, bool]:
    """Hostility says more than conflict, and the whole stream more than one region."""
    return series.signal != "hostile", bool(series.region)


def _leads(series: Series, episode: Episode) -> bool:
    """A series of the target itself takes over from a lower rank, and from a parent's."""
    lead = Series.named(episode.lead)
    if _rank(series) == _rank(lead):
        return lead.subject != series.subject
    return _rank(series) < _rank(lead)


def _event(before: dict[str, Alert], alert: Alert) -> Event | None:
    earlier = before.get(alert.id)
    if earlier is None:
        return "opened"
    if alert.resolved_at is not None:
        return "resolved"
    if alert.severity != earlier.severity:
        return "escalated"
    new_regions = alert.case.main_regions - earlier.case.main_regions
    return "widened" if new_regions or alert.case.groups != earlier.case.groups else None
