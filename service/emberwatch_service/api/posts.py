"""The posts behind any number."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field
from sqlalchemy import Connection

from emberwatch_models.classifier import Attitude
from emberwatch_service.api import pages
from emberwatch_service.api.context import Context, Service
from emberwatch_service.api.pages import Moment, Number, Page, Reply, Row, Time
from emberwatch_service.api.params import (
    Faceted,
    Format,
    Id,
    Name,
    Paged,
    PathId,
    Window,
)
from emberwatch_stream.periods import iso
from emberwatch_stream.store import bulk, corrections, posts, schema
from emberwatch_stream.store.posts import StoredMention, StoredPost
from emberwatch_stream.store.schema import GROUP_LABELS, POST_LABELS
from emberwatch_stream.store.search import EXAMINED, Position, Search
from emberwatch_stream.store.trends import group_id

router = APIRouter(tags=["posts"])

Label = Literal[("slurs", *POST_LABELS, *GROUP_LABELS)]  # type: ignore[valid-type]
_EXPORTED = ("id", "original_id", "time", "source", "region", "lang", "url", "topic")


class PostQuery(Window, Faceted, Paged):
    group: Name | None = None
    also: Name | None = Field(None, description="Another group that the post names.")
    attitude: Attitude | None = Field(None, description="Toward `group`, or toward anyone.")
    label: Label | None = None
    topic: Id | None = None
    q: Name = Field("", description="Words, or parts of them, that the text holds in any case.")
    format: Format = "json"


class Mention(Reply):
    group: str
    attitude: Attitude
    hostile: float
    neutral: float
    positive: float
    spans: list[tuple[int, int]]
    """Half-open, in code points."""
    slur: bool
    violence: float | None = None
    """This and the finer labels that follow are null if the model does not give them."""
    individual: float | None = None
    superior: float | None = None
    inferior: float | None = None
    victim: float | None = None
    aggressor: float | None = None
    dangerous: float | None = None
    corrected: bool = False


class Scored(Reply):
    lang: str
    conflict: float
    contact: float | None = None
    negative_tone: float | None = None
    positive_tone: float | None = None
    mentions: list[Mention]
    """The groups named outright. Their parents count the post too."""
    judged_by: str
    """The versions of the dictionary and the models."""


class Post(Scored):
    id: int
    original_id: str | None
    time: Time
    text: str | None
    """Null once erased or expired, as are `original_id` and `url`. The post still counts."""
    erased: bool
    url: str | None
    source: str
    region: str
    topic: int | None


class Posts(Page[Post]):
    stopped_early: bool
    """The page examined its 5,000 posts before it was full. It may be empty: go on with `next`."""


@router.get("/posts", response_model=Posts, responses=pages.AS_CSV)
def list_posts(context: Service, query: Annotated[PostQuery, Query()]) -> Any:
    """Posts that name a group, newest first. As CSV, the ids and links of all of them."""
    start, end = query.bounds()
    before = pages.position(query.cursor, tuple[Moment, Number])
    with context.database.read() as connection:
        group, also = (
            group_id(connection, context.lexicon.lookup, word) if word else None
            for word in (query.group, query.also)
        )
        chosen = query.model_dump(include={"attitude", "label", "topic"})
        search = Search(
            group=group,
            also=also,
            facets=query.facets(),
            start=start,
            end=end,
            words=query.q,
            **chosen,
        )
        if query.format == "csv":
            return pages.spreadsheet("posts", _EXPORTED, _export(context, search, before))
        ids, last = search.page(connection, before, query.limit)
        early = last is not None and len(ids) < query.limit
        more = last and pages.cursor(*last)
        return {"items": shown(connection, ids), "next": more, "stopped_early": early}


@router.get("/posts/{post}", response_model=Post)
def get_post(context: Service, post: PathId) -> Any:
    with context.database.read() as connection:
        return shown(connection, [stored(connection, post).id])[0]


def stored(connection: Connection, post: int) -> StoredPost:
    for found in posts.load(connection, schema.posts.c.id == post):
        return found
    raise HTTPException(404, f"there is no post {post}")


def shown(connection: Connection, ids: Sequence[int]) -> list[Row]:
    """These posts as callers get them, in this order. The author's hash is never among them."""
    corrected = corrections.of_posts(connection, ids)
    return [
        _place(post)
        | {"text": post.text, "erased": post.erased, "judged_by": post.judged_by, "conflict": 0.0}
        | _rounded(post.labels)
        | {
            "mentions": [
                _mention(mention) | {"corrected": (post.id, mention.group_id) in corrected}
                for mention in sorted(post.mentions, key=lambda m: m.spans[0][0] if m.spans else 0)
                if mention.spans is not None
            ]
        }
        for post in _load(connection, ids)
    ]


def _export(context: Context, search: Search, before: Position | None) -> Iterator[list[Row]]:
    while True:
        with context.database.read() as connection:
            ids, before = search.page(connection, before, EXAMINED // 5)
            rows = [_place(post) for post in _load(connection, ids)]
        yield rows
        if before is None:
            return


def _load(connection: Connection, ids: Sequence[int]) -> list[StoredPost]:
    found = {
        p.id: p for p in posts.load(connection, bulk.among(connection, schema.posts.c.id, ids))
    }
    return [found[post] for post in ids if post in found]


def _place(post: StoredPost) -> Row:
    own = {name: getattr(post, name) for name in ("id", "source", "region", "lang", "url", "topic")}
    return own | {"original_id": post.origin_id, "time": iso(post.time)}


def _mention(mention: StoredMention) -> Row:
    neutral = max(1 - mention.hostile - mention.positive, 0)
    attitudes = {"hostile": mention.hostile, "neutral": neutral, "positive": mention.positive}
    found = {"group": mention.group_id, "spans": mention.spans, "slur": mention.slur}
    return found | {"attitude": mention.attitude} | _rounded(attitudes | mention.labels)


def _rounded(probabilities: dict[str, float]) -> Row:
    return {name: round(value, 4) for name, value in probabilities.items()}
