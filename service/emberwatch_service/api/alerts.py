"""Alerts, their evidence, and what moderators do about them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, HTTPException, Query
from pydantic import Field, StrictBool
from sqlalchemy import Connection, tuple_, update

from emberwatch_models.errors import UserError
from emberwatch_service.api import pages
from emberwatch_service.api.access import Actor
from emberwatch_service.api.audit import Action, action_row
from emberwatch_service.api.context import Context, Service
from emberwatch_service.api.pages import Key, Moment, Page, Reply, Row, Time
from emberwatch_service.api.params import Given, Name, Paged, Window
from emberwatch_stream import alerts as records
from emberwatch_stream.alerts import SEVERITIES, Kind, Severity, Voices
from emberwatch_stream.periods import iso, seconds
from emberwatch_stream.store import actions, alerts, schema, stories
from emberwatch_stream.store.counts import DAY
from emberwatch_stream.store.trends import group_id

router = APIRouter(tags=["alerts"])

_LONGEST_SILENCE = 30 * DAY
_column = schema.alerts.c


class AlertQuery(Window, Paged):
    group: Name | None = Field(None, description="The target, or a parent of it.")
    kind: Kind | None = None
    status: Literal["open", "resolved"] | None = None
    severity: Severity | None = Field(None, description="This or higher.")
    history: bool | None = None


class Alert(Reply):
    id: str
    kind: Kind
    group: str | None
    severity: Severity
    status: Literal["open", "resolved"]
    started_at: Time
    fired_at: Time
    resolved_at: Time | None
    observed: int
    expected: float
    history: bool
    """Found long after the event, so it paged nobody."""
    paged: bool
    topic: int | None
    """The topic that raised it, or the commonest among its evidence, once that is known."""
    topic_name: str | None
    topic_words: list[str]
    words: list[str]
    """Common in the flare-up, and not just before it."""
    groups: list[str]
    regions: dict[str, int]
    sources: dict[str, int]
    evidence: list[int]
    """The ids of the posts that best make the case."""
    posts: int
    """The posts examined. `authors` and `texts` count the different ones among them."""
    authors: int
    texts: int
    voices: Voices
    calls_to_violence: int
    acknowledged_by: str | None
    verdict: bool | None
    """Whether a moderator found the alert true."""
    silenced_until: Time | None


class Quote(Reply):
    id: int
    time: Time
    source: str
    url: str | None
    text: str
    spans: list[tuple[int, int]]


class FullAlert(Alert):
    quotes: list[Quote]
    """The evidence whose text is still kept."""
    actions: list[Action]
    """The latest first."""


class Finding(Given):
    verdict: StrictBool | None = Field(description="Was it a real flare-up? Null: undecided.")


class Silence(Given):
    span: Name = Field(default="6h", description="Up to 30d.")


@router.get("/alerts", response_model=Page[Alert])
def list_alerts(context: Service, query: Annotated[AlertQuery, Query()]) -> Any:
    """Alerts, by the time that they fired, newest first."""
    lexicon = context.lexicon
    start, end = query.bounds()
    where = [_column.fired_at >= start, _column.fired_at < end]
    same = query.model_dump(include={"kind", "history"}, exclude_none=True)
    where += [_column[name] == value for name, value in same.items()]
    if query.status:
        unresolved = _column.resolved_at.is_(None)
        where.append(unresolved if query.status == "open" else ~unresolved)
    if query.severity:
        where.append(_column.severity.in_(SEVERITIES[SEVERITIES.index(query.severity) :]))
    if before := pages.position(query.cursor, tuple[Moment, Key]):
        where.append(tuple_(_column.fired_at, _column.id) < before)
    with context.database.read() as connection:
        if query.group:
            group = group_id(connection, lexicon.lookup, query.group)
            below = [other for other in lexicon.groups if group in lexicon.ancestors(other)]
            where.append(_column.group_id.in_([group, *below]))
        found = alerts.find(connection, *where, limit=query.limit + 1)
        found, more = pages.cut(found, query.limit, lambda alert: (alert.fired_at, alert.id))
        return {"items": _shown(connection, found), "next": more}


@router.get("/alerts/{alert}", response_model=FullAlert)
def get_alert(context: Service, alert: Name) -> Any:
    with context.database.read() as connection:
        found = _stored(connection, alert)
        quotes = [
            msgspec.structs.asdict(quote) | {"time": iso(quote.time)}
            for quote in alerts.quotes(connection, found)
        ]
        taken = actions.latest(connection, schema.actions.c.target == alert, limit=100)
        [row] = _shown(connection, [found])
    return row | {"quotes": quotes, "actions": list(map(action_row, taken))}


@router.post("/alerts/{alert}/acknowledge", response_model=FullAlert)
def acknowledge_alert(context: Service, actor: Actor, alert: Name) -> Any:
    """Say that you have taken it on."""
    return _act(context, actor, alert, "acknowledge", {"acknowledged_by": actor})


@router.post("/alerts/{alert}/verdict", response_model=FullAlert)
def judge_alert(context: Service, actor: Actor, alert: Name, finding: Finding) -> Any:
    """Mark it true or false."""
    said = finding.model_dump()
    return _act(context, actor, alert, "verdict", said, **said)


@router.post("/alerts/{alert}/silence", response_model=FullAlert)
def silence_alert(
    context: Service, actor: Actor, alert: Name, silence: Silence | None = None
) -> Any:
    """Page nobody about it, its group or that group's children for a time."""
    span = seconds((silence or Silence()).span)
    if span > _LONGEST_SILENCE:
        raise UserError("a silence lasts up to 30d")
    until = int(context.clock()) + span
    return _act(context, actor, alert, "silence", {"silenced_until": until}, until=iso(until))


@router.delete("/alerts/{alert}/silence", response_model=FullAlert)
def unsilence_alert(context: Service, actor: Actor, alert: Name) -> Any:
    return _act(context, actor, alert, "unsilence", {"silenced_until": None})


def _act(context: Context, actor: str, alert: str, action: str, values: Row, **detail: Any) -> Any:
    with context.database.write() as connection:
        _stored(connection, alert)
        connection.execute(update(schema.alerts).where(_column.id == alert).values(values))
        actions.record(connection, context.clock(), actor, action, alert, **detail)
    return get_alert(context, alert)


def _stored(connection: Connection, alert: str) -> records.Alert:
    if found := alerts.get(connection, alert):
        return found
    raise HTTPException(404, "there is no such alert")


def _shown(connection: Connection, found: Sequence[records.Alert]) -> list[Row]:
    commonest = stories.commonest(connection, [alert.case.evidence for alert in found])
    ids = [alert.topic or topic for alert, topic in zip(found, commonest, strict=True)]
    known = stories.load(connection, set(filter(None, ids)))
    rows = []
    for alert, topic in zip(found, (known.get(topic or 0) for topic in ids), strict=True):
        words = [word for word, _ in topic.words] if topic else []
        about = {"topic": topic and topic.id, "topic_name": topic and topic.name}
        rows.append(alert.as_dict() | about | {"topic_words": words})
    return rows
