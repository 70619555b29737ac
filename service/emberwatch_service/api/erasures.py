"""Erasing texts on request. The counts stay."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import Field
from sqlalchemy import ColumnElement, Connection, delete, select

from emberwatch_models.errors import UserError
from emberwatch_service.api import posts
from emberwatch_service.api.access import Actor
from emberwatch_service.api.context import Context, Service
from emberwatch_service.api.pages import Reply
from emberwatch_service.api.params import Given, Id, Name, PathId
from emberwatch_stream.pipeline import author_hash
from emberwatch_stream.store import actions, erasure, ledger, schema

router = APIRouter(tags=["moderation"])

_column = schema.posts.c


class Request(Given):
    """Exactly one of `original_id`, `author` and `author_of`."""

    original_id: Name | None = Field(None, min_length=1, description="As the source gave it.")
    author: Name | None = Field(None, min_length=1, description="Spelt as in the posts.")
    author_of: Id | None = Field(None, description="Our id of any post by the author.")
    source: Name | None = Field(None, description="Only in this source.")


class Erased(Reply):
    erased: int
    """Posts that were not erased before."""


@router.delete("/posts/{post}", response_model=Erased)
def erase_post(context: Service, actor: Actor, post: PathId) -> Any:
    """Erase a post's text, link, original id and author, for good."""
    with context.database.read() as connection:
        posts.stored(connection, post)
    return _erase(context, actor, f"post:{post}", _column.id == post)


@router.post("/erasures", response_model=Erased)
def erase_posts(context: Service, actor: Actor, request: Request) -> Any:
    """Erase a post by its original id, or all of an author's. Neither is kept, even in the log."""
    named = request.model_dump(exclude={"source"}, exclude_none=True)
    if len(named) != 1:
        raise UserError("send exactly one of `original_id`, `author` and `author_of`")
    with context.database.read() as connection:
        which = _which(connection, request)
    target = "post" if request.original_id else "author"
    return _erase(context, actor, target, which, request.author)


@router.delete("/rejects/{reject}", response_model=Erased)
def erase_reject(context: Service, actor: Actor, reject: PathId) -> Any:
    """Drop a record that could not be read. It stays in the totals."""
    with context.database.write() as connection:
        if not connection.execute(delete(schema.rejects).filter_by(id=reject)).rowcount:
            raise HTTPException(404, f"there is no rejected record {reject}")
        actions.record(connection, context.clock(), actor, "erase", f"reject:{reject}")
    context.database.scrub()
    return {"erased": 1}


def _which(connection: Connection, request: Request) -> ColumnElement[bool]:
    if request.original_id:
        which = _column.origin_id == request.original_id
    elif request.author:
        which = _column.author == author_hash(ledger.read(connection).author_key, request.author)
    elif (author := posts.stored(connection, request.author_of or 0).author) is not None:
        which = _column.author == author
    else:
        raise HTTPException(409, "that post's author was not given, or is no longer kept")
    if request.source is not None:
        return which & (_column.source == request.source)
    if request.original_id:
        sources = connection.scalars(select(_column.source).where(which).distinct().limit(5)).all()
        if len(sources) > 1:
            listed = ", ".join(map(repr, sources))
            raise HTTPException(409, f"more than one source has that id ({listed}): add `source`")
    return which


def _erase(
    context: Context, actor: str, target: str, which: ColumnElement[bool], author: str | None = None
) -> Any:
    with context.database.write() as connection:
        erased = erasure.erase(connection, which, author)
        actions.record(connection, context.clock(), actor, "erase", target, posts=erased)
    context.database.scrub()
    return {"erased": erased}
