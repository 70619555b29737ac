"""A test message, so that a route is known to work before a flare-up needs it."""

import time
import uuid

from emberwatch_models.errors import UserError
from emberwatch_service.notify.endpoint import Endpoint
from emberwatch_service.notify.notice import Notice
from emberwatch_service.notify.routes import Route
from emberwatch_stream.alerts import Alert, Case, Quote
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.outbox import Message

_POSTS = {
    "en": "A made-up post. If it pings @channel or shows *bold*, the route's kind is wrong.",
    "ru": "Вымышленный пост. Если он вызывает @channel или выделяет *слово*, тип маршрута неверен.",
}


def send_test(route: Route, database: Database, console_url: str) -> None:
    """Send one message now, whatever the route's filters, or raise UserError with the cause."""
    now = int(time.time())
    case = Case(sources={"example": 12}, words=["test"], posts=12, authors=9, voices="crowd")
    alert = Alert(
        id=f"test-{uuid.uuid4().hex[:12]}",
        kind="hostility",
        group_id="example",
        started_at=now - 600,
        fired_at=now,
        observed=12,
        expected=1.5,
        case=case,
    )
    quotes = [Quote(0, now, "example", None, _POSTS[route.language], [])]
    message = Message(0, alert.id, "opened", now, alert)
    notice = Notice(message, quotes, {}, console_url, route.language, route.links_only, test=True)
    if error := Endpoint(route, database).send(notice).error:
        raise UserError(f"route {route.name!r} did not take the test message: {error}")
