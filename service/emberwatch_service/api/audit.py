"""Who did what."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from emberwatch_service.api import pages
from emberwatch_service.api.context import Service
from emberwatch_service.api.pages import Number, Page, Reply, Row, Time
from emberwatch_service.api.params import Name, Paged
from emberwatch_stream.periods import iso
from emberwatch_stream.store import actions, schema

router = APIRouter(tags=["moderation"])


class ActionQuery(Paged):
    target: Name | None = Field(None, description="An alert's id, or such as `post:7`.")


class Action(Reply):
    time: Time
    actor: str
    """A token's name; `admin` for `EMBERWATCH_TOKEN`, and `local` for no token."""
    action: str
    target: str
    detail: dict[str, Any]


@router.get("/actions", response_model=Page[Action])
def list_actions(context: Service, query: Annotated[ActionQuery, Query()]) -> Any:
    """Every action, newest first."""
    column = schema.actions.c
    where = [column.target == query.target] if query.target else []
    where += [column.id < last for last in pages.position(query.cursor, tuple[Number]) or ()]
    with context.database.read() as connection:
        rows = actions.latest(connection, *where, limit=query.limit + 1)
    rows, more = pages.cut(rows, query.limit, lambda row: [row.id])
    return {"items": list(map(action_row, rows)), "next": more}


def action_row(row: Any) -> Row:
    return dict(row._asdict(), time=iso(row.time))
