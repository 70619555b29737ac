"""The review queue, corrections of verdicts, and the models learned from them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import Field, StrictBool
from sqlalchemy import Connection

from emberwatch_models.classifier import Attitude
from emberwatch_models.errors import UserError
from emberwatch_service.api import pages, posts
from emberwatch_service.api.access import Actor
from emberwatch_service.api.context import Service
from emberwatch_service.api.pages import Key, Moment, Number, Page, Reply, Time
from emberwatch_service.api.params import Given, Name, Paged, PathId
from emberwatch_stream.periods import iso
from emberwatch_stream.store import actions, adjusters, corrections
from emberwatch_stream.store.posts import StoredPost

router = APIRouter(tags=["moderation"])

Decision = Literal["confirmed", "dismissed"]


class ReviewQuery(Paged):
    decision: Decision | None = Field(None, description="None: those that are waiting.")


class Review(Reply):
    post: posts.Post
    group: str
    violence: float
    decision: Decision | None


class Decided(Given):
    decision: Decision


class Correction(Given):
    """A field that is left out stays as it is."""

    attitude: Attitude | None = None
    violence: StrictBool | None = Field(default=None, description="Does it call for violence?")
    conflict: StrictBool | None = Field(default=None, description="Of the whole post.")


class Trial(Reply):
    """How a model learned from the older corrections did on the newer."""

    learned_from: int
    tested_on: int
    errors_before: int
    errors_after: int
    others: int
    """Posts that nobody corrected and that it did not learn from."""
    others_changed: int
    outcome: str


class Adjuster(Reply):
    version: int
    made_at: Time
    in_use: bool
    trial: Trial


class Adjusters(Page[Adjuster]):
    last_trial: Trial | None
    """The latest attempt, whether or not it was published."""


@router.get("/reviews", response_model=Page[Review])
def list_reviews(context: Service, query: Annotated[ReviewQuery, Query()]) -> Any:
    """Confident calls to violence, spike or not, newest first."""
    before = pages.position(query.cursor, tuple[Moment, Number, Key])
    with context.database.read() as connection:
        rows = corrections.queue(connection, query.decision, before, query.limit + 1)
        rows, more = pages.cut(rows, query.limit, lambda row: (row.time, row.post, row.group_id))
        shown = {post["id"]: post for post in posts.shown(connection, [row.post for row in rows])}
    items = [
        row._asdict() | {"post": shown[row.post], "group": row.group_id}
        for row in rows
        if row.post in shown
    ]
    return {"items": items, "next": more}


@router.put("/reviews/{post}/{group}", response_model=posts.Post)
def decide_review(
    context: Service, actor: Actor, request: Request, post: PathId, group: Name, decided: Decided
) -> Any:
    """Confirm or dismiss a call to violence. Either is also a correction."""
    with context.database.read() as connection:
        if not corrections.in_queue(connection, post, group):
            raise HTTPException(404, "the review queue has no such post and group")
    correction = Correction(violence=decided.decision == "confirmed")
    return correct_verdict(context, actor, request, post, group, correction)


@router.put("/posts/{post}/corrections/{group}", response_model=posts.Post)
def correct_verdict(
    context: Service, actor: Actor, request: Request, post: PathId, group: Name, said: Correction
) -> Any:
    """Correct the verdict on a post and a group that it names. The counts follow at once."""
    values = said.model_dump(exclude_none=True)
    if not values:
        raise UserError("send `attitude`, `violence` or `conflict`")
    now = context.clock()
    with context.database.write() as connection:
        found = _correctable(connection, post, group)
        corrections.save(connection, found, group, now, context.pipeline.rescore, **values)
        actions.record(connection, now, actor, "correct", f"post:{post}", group=group, **values)
    request.app.state.learner.nudge()
    return posts.get_post(context, post)


@router.delete("/posts/{post}/corrections/{group}", response_model=posts.Post)
def withdraw_correction(context: Service, actor: Actor, post: PathId, group: Name) -> Any:
    """Give the verdict back to the classifier."""
    with context.database.write() as connection:
        found = _correctable(connection, post, group)
        if not corrections.withdraw(connection, found, group, context.pipeline.rescore):
            raise HTTPException(404, "that verdict has no correction")
        actions.record(connection, context.clock(), actor, "uncorrect", f"post:{post}", group=group)
    return posts.get_post(context, post)


@router.get("/adjusters", response_model=Adjusters)
def list_adjusters(context: Service) -> Any:
    """The latest hundred models learned from corrections, newest first."""
    with context.database.read() as connection:
        used = adjusters.in_use(connection, context.pipeline.judge.classifier.version)
        items = [
            {"version": row.version, "made_at": iso(row.made_at), "trial": row.report}
            | {"in_use": used is not None and row.version == used.version}
            for row in adjusters.published(connection)
        ]
        return {"items": items, "last_trial": adjusters.last_trial(connection)}


@router.delete("/adjusters/{version}", response_model=Adjusters)
def withdraw_adjuster(context: Service, actor: Actor, version: PathId) -> Any:
    """Stop using a model. The one before it, if any, takes its place."""
    with context.database.write() as connection:
        if not adjusters.withdraw(connection, version):
            raise HTTPException(404, f"there is no version {version}")
        actions.record(connection, context.clock(), actor, "withdraw", f"adjuster:{version}")
    return list_adjusters(context)


def _correctable(connection: Connection, post: int, group: str) -> StoredPost:
    found = posts.stored(connection, post)
    named = [mention.group_id for mention in found.mentions if mention.spans is not None]
    if group not in named:
        raise HTTPException(404, f"that post names {', '.join(named) or 'no group'}")
    if found.text is None:
        raise HTTPException(409, "that post's text is no longer kept, so its verdict stands")
    return found
