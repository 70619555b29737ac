"""Groups: who they are, which are rising, and where and with whom each is named."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection

from emberwatch_models.errors import UserError
from emberwatch_service.api import pages
from emberwatch_service.api.context import Service
from emberwatch_service.api.pages import Page, Ranked, Reply, Row
from emberwatch_service.api.params import Faceted, Format, Name, Paged, Signal, Window
from emberwatch_service.api.usual import Usual, figures, share_of
from emberwatch_stream.periods import moment, seconds
from emberwatch_stream.store import rankings, stories, trends
from emberwatch_stream.store.counts import DAY, HOUR
from emberwatch_stream.store.ranges import Selection
from emberwatch_stream.store.schema import EVERYONE
from emberwatch_stream.store.trends import COUNTS, group_id

router = APIRouter(tags=["groups"])

_COUNTS = {name: COUNTS[name] for name in ("mentions", "hostile", "positive", "conflict")}
_LONGEST_RISE = 31 * DAY
_RISING = 3.1
"""Standard deviations that one group in a thousand passes by chance."""


class Group(Reply):
    group: str
    names: dict[str, str]
    """By language."""
    parents: list[str]
    children: list[str]


class RisingQuery(Faceted, Paged):
    signal: Signal = "hostile"
    span: Name = Field("24h", description="From 1h to 31d.")
    until: Name | None = Field(None, description="The end of the span. None: the latest post.")


class Rising(Reply):
    group: str
    observed: int
    """The count of `signal`."""
    expected: float | None
    """Null in the first three days, when groups are ranked by `observed`."""
    expected_high: float | None
    score: float | None
    """Standard deviations above `expected`."""
    rising: bool
    """Further above it than one group in a thousand is by chance."""
    total: int
    mentions: int
    hostile: int
    positive: int
    conflict: int


class BreakdownQuery(Window, Paged):
    by: Literal["region", "source", "lang", "topic"] = "region"
    order: Literal["mentions", "hostile"] = "mentions"
    format: Format = "json"


class Part(Reply):
    value: str
    """A region, source or language (empty for posts with none), or a topic's id."""
    mentions: int
    hostile: int
    hostile_share: float | None
    hostile_share_low: float | None
    hostile_share_high: float | None
    positive: int | None = None
    """Null for a topic, as are `conflict` and `total`."""
    conflict: int | None = None
    total: int | None = None
    """All posts with this value, whether or not they name a group."""


class Breakdown(Ranked[Part]):
    complete: bool
    """False: there was too much to count. These are the commonest values in a sample, or the
    topics of a later `since`. Each row's counts are exact all the same."""


class TogetherQuery(Window, Paged):
    pass


class Companion(Reply):
    group: str
    posts: int
    """Of those examined, the posts that name this group too."""
    share: float
    hostile: int
    """Of those, the posts that are hostile to this group."""


class Together(Ranked[Companion]):
    mentions: int
    examined: int
    """Fewer than `mentions` when the figures are from a sample, spread over the whole time."""


@router.get("/groups", response_model=Page[Group])
def list_groups(context: Service, word: Name | None = None) -> Any:
    """Every group in the dictionary, on one page; or the one that `word` names."""
    groups = context.lexicon.groups
    children = defaultdict(list)
    for group in groups.values():
        for parent in group.parents:
            children[parent].append(group.id)
    ids = sorted(groups) if word is None else filter(None, [context.lexicon.lookup(word)])
    rows = [
        {"group": g.id, "names": g.names, "parents": g.parents, "children": children[g.id]}
        for g in map(groups.__getitem__, ids)
    ]
    return {"items": rows}


@router.get("/groups/rising", response_model=Ranked[Rising])
def rising_groups(context: Service, query: Annotated[RisingQuery, Query()]) -> Any:
    """The groups named in a span, by how far each is above its own usual level."""
    span = seconds(query.span)
    if span % HOUR or span > _LONGEST_RISE:
        raise UserError("`span` is whole hours, up to 31d")
    if len(query.facets().chosen) > 1:
        raise UserError("choose one of region, source and lang")
    with context.database.read() as connection:
        latest = trends.extent(connection) or (0, int(context.clock()))
        end = moment(query.until) if query.until else latest[1]
        end = max(end + -end % HOUR, span)
        edges = np.array([end - span, end])
        selection = Selection(trends.named_groups(connection), query.facets())
        keys, _, amounts = selection.sums(connection, edges, list(_COUNTS.values()))
        stream = replace(selection, groups=[EVERYONE]).sums(connection, edges, ["posts"])
        starts = np.full(len(keys), edges[0])
        usual = Usual.before(connection, selection, keys, starts, [_COUNTS[query.signal]])
    total = stream.dense(1).astype(float)
    observed = amounts[:, [list(_COUNTS).index(query.signal)]]
    expected, _, high = (figures(part[:, 0], 2) for part in usual.band(total))
    scores = figures(usual.score(observed.astype(float), total)[:, 0], 2)
    rows: list[Row] = [
        {"group": selection.groups[key], "observed": int(observed[i, 0]), "total": int(total[0, 0])}
        | {"expected": expected[i], "expected_high": high[i], "score": scores[i]}
        | {"rising": (scores[i] or 0) > _RISING}
        | dict(zip(_COUNTS, amounts[i].tolist(), strict=True))
        for i, key in enumerate(keys.tolist())
    ]
    # Of equals, the narrowest comes first: its parents rise only because it does.
    rows.sort(key=lambda row: -len(context.lexicon.ancestors(row["group"])))
    rows.sort(key=lambda row: (-(row["score"] or 0), -row["observed"]))
    return pages.ranked(rows, query, end - span, end)


@router.get("/groups/{group}/breakdown", response_model=Breakdown, responses=pages.AS_CSV)
def break_down(context: Service, group: Name, query: Annotated[BreakdownQuery, Query()]) -> Any:
    """A group's posts by region, source, language or topic, largest first."""
    with context.database.read() as connection:
        group = group_id(connection, context.lexicon.lookup, group)
        start, end = query.hours(connection)
        if query.by == "topic":
            ranking = stories.largest(connection, group, start, end)
            rows = [
                {"value": str(row.topic), "mentions": row.posts, "hostile": row.hostile}
                for row in ranking.rows
            ]
            complete, start = ranking.start == start, ranking.start
        else:
            measures = list(_COUNTS.values())
            sums, values, complete = rankings.breakdown(
                connection, group, query.by, start, end, measures
            )
            rows = [
                {"value": value, **dict(zip(_COUNTS, amounts, strict=True))}
                for value, amounts in zip(values, sums.tolist(), strict=True)
            ]
        rows.sort(key=lambda row: (-row[query.order], -row["mentions"], row["value"]))
        reply: Row = pages.ranked(rows, query, start, end) | {"complete": complete}
        shown = rows if query.format == "csv" else reply["items"]
        _finish_parts(connection, shown, query.by, start, end)
    if query.format == "csv":
        lines = [Part(**row).model_dump() | {"complete": complete} for row in shown]
        return pages.spreadsheet("breakdown", [*Part.model_fields, "complete"], [lines])
    return reply


@router.get("/groups/{group}/together", response_model=Together)
def named_together(context: Service, group: Name, query: Annotated[TogetherQuery, Query()]) -> Any:
    """The groups named in the same posts as this one, less its own parents and children."""
    lexicon = context.lexicon
    with context.database.read() as connection:
        group = group_id(connection, lexicon.lookup, group)
        start, end = query.hours(connection)
        sample = rankings.sample(connection, group, start, end)
        named = rankings.together(connection, sample.posts)
    kin = {group, *lexicon.ancestors(group)}
    examined = len(sample.posts)
    rows = [
        {"group": other, "posts": posts, "hostile": hostile, "share": round(posts / examined, 4)}
        for other, posts, hostile in named
        if other not in kin and group not in lexicon.ancestors(other)
    ]
    return pages.ranked(rows, query, start, end) | {"mentions": sample.total, "examined": examined}


def _finish_parts(connection: Connection, rows: list[Row], by: str, start: int, end: int) -> None:
    counts = (
        np.array([row[name] for row in rows], dtype=float) for name in ("hostile", "mentions")
    )
    for suffix, shares in zip(("", "_low", "_high"), share_of(*counts), strict=True):
        for row, share in zip(rows, figures(shares, 4), strict=True):
            row[f"hostile_share{suffix}"] = share
    if by != "topic":
        totals = rankings.stream_totals(connection, by, [row["value"] for row in rows], start, end)
        for row in rows:
            row["total"] = totals.get(row["value"], 0)
