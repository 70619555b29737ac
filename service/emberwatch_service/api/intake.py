"""Sending posts, to be counted or only to be judged."""

from typing import Any

import msgspec
from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from emberwatch_models.errors import UserError
from emberwatch_service.api.access import Actor
from emberwatch_service.api.context import Context, Service
from emberwatch_service.api.pages import Reply, Row
from emberwatch_service.api.params import Given
from emberwatch_service.api.posts import Scored
from emberwatch_stream.posts import Rejected
from emberwatch_stream.readers import read_body
from emberwatch_stream.readers.limits import TEXT_CHARS
from emberwatch_stream.verdicts import Verdicts

router = APIRouter(tags=["posts"])

_LISTED = 1000
_EXAMPLE = {"id": "1", "text": "Tatars held a festival.", "time": "2026-03-01T12:00:00Z"}
_BODY = {
    "required": True,
    "description": "A post, an array of them or JSON Lines, in our shape or any platform's.",
    "content": {
        "application/json": {"schema": {"type": ["array", "object"]}, "example": [_EXAMPLE]},
        "application/x-ndjson": {"schema": {"type": "string"}},
    },
}


class Reject(Reply):
    place: str
    reason: str
    excerpt: str


class Totals(Reply):
    read: int
    """`matched` + `unmatched` + `duplicates` + `rejected`."""
    matched: int
    unmatched: int
    duplicates: int
    """Copies, edits and deletions."""
    rejected: int
    skipped: int
    """Events that are not posts."""
    updated: int
    deleted: int


class Receipt(Totals):
    rejects: list[Reject]
    """The first 1,000 of the records that were set aside."""


class Sample(Given):
    text: str = Field(max_length=TEXT_CHARS)


@router.post("/posts", response_model=Receipt, openapi_extra={"requestBody": _BODY})
async def send_posts(context: Service, _: Actor, request: Request) -> Any:
    """Store posts. They are committed before the reply, and one that is sent again counts once."""
    return await run_in_threadpool(_receive, context, await request.body())


@router.post("/score", response_model=Scored)
def try_text(context: Service, sample: Sample) -> Any:
    """Judge a text as a post would be judged now, and store nothing."""
    judge = context.pipeline.judge
    [language], judged = judge([sample.text])
    with context.database.read() as connection:
        verdicts = Verdicts(connection, judge, ())
    verdict = verdicts.adjusted(sample.text, judged[0]) if judged else None
    return judge.describe(verdict) | {"lang": language, "judged_by": verdicts.version}


def _receive(context: Context, body: bytes) -> Row:
    if not body.strip():
        raise UserError("the body is empty: send a post, an array of posts or JSON Lines")
    records = read_body(body)
    tally = context.pipeline.receive(records)
    rejected = [record for record in records if isinstance(record, Rejected)]
    return tally.as_dict() | {"rejects": msgspec.to_builtins(rejected[:_LISTED])}
