"""Erasing texts on request. The counts stay."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fastapi import APIRouter, HTTPException
from pydantic import Field
from sqlalchemy import ColumnElement, Connection, delete, select

from emberwatch_models.errors import UserError
from emberwatch_service.api import posts
from emberwatch_service.api.access import Actor
from emberwatch_service.api.context import Context, Service
from emberwatch_service.api.pages import Reply
from emberwatch_service.api.params import Given, Id, Name, PathId
from emberwatch_stream import erasure
from emberwatch_stream.pipeline import author_hash
from emberwatch_stream.store import actions, ledger, schema

router = APIRouter(tags=["moderation"])

_column = schema.posts.c


class Erasure(Given):
    """Exactly one of `original_id`, `author` and `author_of`."""

    original_id: Name | None = Field(None, min_length=1, description="As the source gave it.")
    author: Name | None = Field(None, min_length=1, description="Spelt as in the posts.")
    author_of: Id | None = Field(None, description="Our id of any post by the author.")
    source: Name | None = Field(None, description="Only in this source.")


class Erased(Reply):
    erased: int
    """Posts that were not erased before."""


class _Target(NamedTuple):
    logged: str
    """What the log of actions says, which must not tell who or what it was."""
    which: ColumnElement[bool]
    names: Sequence[str] = ()
    """As rejected records may spell it."""


@router.delete("/posts/{post}", response_model=Erased)
def erase_post(context: Service, actor: Actor, post: PathId) -> Any:
    """Erase a post's text, link, original id and author, for good."""
    with context.database.read() as connection:
        posts.stored(connection, post)
    return _erase(context, actor, _Target(f"post:{post}", _column.id == post))


@router.post("/erasures", response_model=Erased)
def erase_posts(context: Service, actor: Actor, request: Erasure) -> Any:
    """Erase a post by its original id, or all of an author's. Neither is kept, even in the log."""
    named = request.model_dump(exclude={"source"}, exclude_none=True)
    if len(named) != 1:
        raise UserError("send exactly one of `original_id`, `author` and `author_of`")
    with context.database.read() as connection:
        if request.original_id:
            target = _own_id(connection, request.original_id, request.source)
        else:
            target = _author(connection, request)
    if request.source is not None:
        target = target._replace(which=target.which & (_column.source == request.source))
    return _erase(context, actor, target)


@router.delete("/rejects/{reject}", response_model=Erased)
def erase_reject(context: Service, actor: Actor, reject: PathId) -> Any:
    """Drop a record that could not be read. It stays in the totals."""
    with context.database.write() as connection:
        if not connection.execute(delete(schema.rejects).filter_by(id=reject)).rowcount:
            raise HTTPException(404, f"there is no rejected record {reject}")
        actions.record(connection, context.clock(), actor, "erase", f"reject:{reject}")
    context.database.scrub()
    return {"erased": 1}


def _own_id(connection: Connection, original_id: str, source: str | None) -> _Target:
    which = _column.origin_id == original_id
    sources = connection.scalars(select(_column.source).where(which).distinct().limit(5)).all()
    if source is None and len(sources) > 1:
        listed = ", ".join(map(repr, sources))
        raise HTTPException(409, f"more than one source has that id ({listed}): add `source`")
    return _Target("post", which, [original_id])


def _author(connection: Connection, request: Erasure) -> _Target:
    if request.author:
        hashed = author_hash(ledger.read(connection).author_key, request.author)
        return _Target("author", _column.author == hashed, [request.author])
    author = posts.stored(connection, request.author_of or 0).author
    if author is None:
        raise HTTPException(409, "that post's author was not given, or is no longer kept")
    return _Target("author", _column.author == author)


def _erase(context: Context, actor: str, target: _Target) -> Any:
    with context.database.write() as connection:
        erased = erasure.erase(connection, target.which, target.names)
        actions.record(connection, context.clock(), actor, "erase", target.logged, posts=erased)
    context.database.scrub()
    return {"erased": erased}
