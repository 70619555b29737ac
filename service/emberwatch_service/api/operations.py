"""Is it up, is it keeping up, and did it lose anything?"""

from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Query, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from sqlalchemy import select, tuple_

from emberwatch_service.api import access, pages
from emberwatch_service.api.access import Caller, Reader
from emberwatch_service.api.context import Service
from emberwatch_service.api.errors import UNAVAILABLE
from emberwatch_service.api.intake import Reject, Totals
from emberwatch_service.api.pages import Moment, Number, Page, Reply, Time
from emberwatch_service.api.params import Paged
from emberwatch_stream.periods import iso
from emberwatch_stream.store import outbox, schema, status

probes = APIRouter(tags=["operations"])
router = APIRouter(tags=["operations"])

VERSION = version("emberwatch")


class Health(Reply):
    ok: bool
    problems: list[str]


class Partition(Reply):
    topic: str
    partition: int
    offset: int | None
    lag: int
    passed: Time | None


class Status(Totals):
    posts_from: Time | None
    posts_until: Time | None
    analysed_until: Time | None
    topics_until: Time | None
    late: int
    """Posts that came after their minute was analysed."""
    learning: bool
    """The detector has yet to see enough of the stream to know its rhythm."""
    open_alerts: int
    analyst: str | None
    partitions: list[Partition]
    problems: list[str]
    version: str
    judged_by: str
    """The versions of the dictionary and the models in use."""
    made_up: bool
    """The posts are the demo's."""
    now: Time
    caller: Caller


class StoredReject(Reject):
    id: int
    stored_at: Time


class Route(Reply):
    name: str
    pending: int
    waiting_since: Time | None
    delivered: int
    failed: int
    """Messages given up on."""
    attempts: int
    """Tries that have failed since the last success."""
    retry_at: Time | None
    delivered_at: Time | None
    last_error: str | None
    disabled: bool


@probes.get("/healthz")
async def alive() -> Health:
    """The process answers. Needs no token."""
    return Health(ok=True, problems=[])


@probes.get("/readyz", responses={503: {"model": Health}})
def ready(context: Service, response: Response) -> Health:
    """503, naming each problem, unless everything works. Needs no token."""
    try:
        with context.database.read() as connection:
            connection.execute(select(schema.ledger.c.id))
        problems = []
    except UNAVAILABLE:
        problems = ["the database does not answer"]
    problems += context.problems()
    response.status_code = 503 if problems else 200
    return Health(ok=not problems, problems=problems)


@probes.get(
    "/metrics",
    dependencies=[Depends(access.caller)],
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
def metrics(context: Service) -> Response:
    """For Prometheus."""
    return Response(context.metrics(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/status", response_model=Status)
def get_status(context: Service, caller: Reader) -> Any:
    """The totals so far, how far analysis has come, and who you are."""
    now = context.clock()
    with context.database.read() as connection:
        report = status.report(connection, now) | {
            "judged_by": context.pipeline.version(connection)
        }
    service = {"version": VERSION, "made_up": context.made_up, "problems": context.problems()}
    return report | service | {"now": iso(now), "caller": caller}


@router.get("/rejects", response_model=Page[StoredReject])
def list_rejects(context: Service, query: Annotated[Paged, Query()]) -> Any:
    """Records that could not be read, newest first."""
    order = schema.rejects.c["stored_at", "id"]
    latest = select(schema.rejects).order_by(*(column.desc() for column in order))
    if before := pages.position(query.cursor, tuple[Moment, Number]):
        latest = latest.where(tuple_(*order) < before)
    with context.database.read() as connection:
        rows = connection.execute(latest.limit(query.limit + 1)).all()
    rows, more = pages.cut(rows, query.limit, lambda row: (row.stored_at, row.id))
    return {"items": [r._asdict() | {"stored_at": iso(r.stored_at)} for r in rows], "next": more}


@router.get("/routes", response_model=Page[Route])
def list_routes(context: Service) -> Any:
    """How delivery stands. Only the settings can set a route, or show its URL."""
    with context.database.read() as connection:
        rows = [msgspec.structs.asdict(state) for state in outbox.states(connection)]
    times = ("waiting_since", "retry_at", "delivered_at")
    return {"items": [r | {t: iso(r[t]) if r[t] else None for t in times} for r in rows]}
