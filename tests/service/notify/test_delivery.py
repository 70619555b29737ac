"""Timelines of receivers that misbehave."""

import json
import logging
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate

import pytest
from sqlalchemy import update
from sqlalchemy.exc import OperationalError
from standardwebhooks import WebhookVerificationError

from emberwatch_models.errors import UserError
from emberwatch_service.notify.routes import Route
from emberwatch_service.notify.signing import signing_secret
from emberwatch_service.notify.trial import send_test
from emberwatch_stream.store import schema
from tests.rigs.programs import wait_for
from tests.rigs.receiver import Receiver, Reply

# What these test does not depend on the database.
sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def ids(receiver):
    return [request.id for request in receiver.accepted]


@contextmanager
def running(courier, may_send=lambda: True):
    stop = threading.Event()
    thread = threading.Thread(target=courier.run, args=[stop, may_send])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_the_reference_library_accepts_the_signature(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    desk.post(1, "Пост про татар", "https://t.me/news/1")
    desk.announce("a", case={"evidence": [1]})
    assert courier.drain(30)
    payload = receiver.accepted[0].verified()
    assert payload.items() >= {
        ("version", 1),
        ("id", "a"),
        ("kind", "hostility"),
        ("group", "tatars"),
        ("started_at", "2023-11-14T22:14:00+00:00"),
        ("fired_at", "2023-11-14T22:24:00+00:00"),
        ("observed", 30),
        ("expected", 1.25),
        ("url", "https://console.example/alerts/a"),
    }
    assert payload["evidence"][0]["text"] == "Пост про татар"


def test_a_route_with_no_secret_is_signed_with_a_stable_one_of_its_own(desk, receiver):
    route = Route.from_url(receiver.url)
    courier = desk.courier(route)
    desk.announce("a")
    desk.turn(courier)
    assert receiver.accepted[0].verified(signing_secret(route, desk.database))["id"] == "a"
    other = Route(name="other", url=receiver.url)
    with pytest.raises(WebhookVerificationError):
        receiver.accepted[0].verified(signing_secret(other, desk.database))


def test_a_receiver_down_for_a_day_gets_everything_in_order_across_a_restart(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    receiver.stop()
    for hour in range(24):
        desk.announce(f"a{hour}")
        desk.turn(courier, after=3600)
    state = desk.state()
    assert (state.pending, state.failed, state.attempts) == (24, 0, 24)
    assert "refused" in state.last_error
    receiver.start()
    assert desk.courier(desk.route(receiver)).drain(60)
    assert ids(receiver) == [f"a{hour}" for hour in range(24)]
    state = desk.state()
    assert (state.pending, state.delivered, state.attempts) == (0, 24, 0)


@sqlite_only
@pytest.mark.parametrize("status", [301, 307, 400, 401, 403, 404, 422, 429, 500, 503])
def test_a_misconfigured_receiver_loses_nothing(desk, receiver, status):
    courier = desk.courier(desk.route(receiver))
    receiver.answer = lambda _: Reply(status, headers={"location": receiver.url + "/moved"})
    desk.announce("a")
    desk.announce("b")
    for _ in range(8):
        desk.turn(courier, after=86400)
    assert desk.state().last_error.startswith(f"HTTP {status}")
    receiver.answer = lambda _: Reply()
    desk.turn(courier, after=60)
    assert ids(receiver) == ["a", "b"]
    assert desk.state().failed == 0
    assert not any("moved" in request.path for request in receiver.requests)


def test_messages_refused_for_good_are_reported_and_delay_no_other(desk, receiver, caplog):
    courier = desk.courier(desk.route(receiver))
    receiver.answer = lambda request: Reply(422 if "bad" in request.id else 200)
    desk.announce("bad1")
    desk.announce("bad2")
    desk.turn(courier)
    desk.announce("good")
    desk.turn(courier)
    assert ids(receiver) == ["good"]
    state = desk.state()
    assert (state.pending, state.delivered, state.failed) == (0, 1, 2)
    assert state.last_error.startswith("gave up on alert bad2: HTTP 422")
    assert "gave up on alert bad1" in caplog.text


@sqlite_only
def test_a_message_that_keeps_crashing_the_receiver_is_passed_in_the_end(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    receiver.answer = lambda request: Reply(500 if request.id == "bad" else 200)
    desk.announce("bad")
    desk.announce("good")
    for _ in range(61):
        assert ids(receiver) == []
        desk.turn(courier, after=60)
    assert (ids(receiver), desk.state().failed) == (["good"], 1)


@sqlite_only
def test_a_receiver_mended_between_two_messages_loses_neither(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    receiver.answer = lambda _: Reply(400 if len(receiver.requests) == 1 else 200)
    desk.announce("a")
    desk.announce("b")
    desk.turn(courier)
    assert sorted(ids(receiver)) == ["a", "b"]
    assert (desk.state().delivered, desk.state().failed) == (2, 0)


@sqlite_only
def test_a_message_refused_for_its_posts_goes_without_them(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    receiver.answer = lambda request: Reply(413 if b"rude" in request.body else 200)
    desk.post(1, "something rude")
    desk.announce("a", case={"evidence": [1], "words": ["rude"]})
    desk.turn(courier)
    assert ids(receiver) == ["a"]


def test_410_disables_a_route_until_its_url_changes(desk, receiver):
    receiver.answer = lambda request: Reply(200 if request.path.endswith("new") else 410)
    courier = desk.courier(desk.route(receiver))
    desk.announce("a")
    desk.turn(courier)
    desk.announce("b")
    assert not desk.courier(desk.route(receiver)).drain(30)
    assert desk.state().disabled and len(receiver.requests) == 1
    receiver.url += "/new"
    assert desk.courier(desk.route(receiver)).drain(30)
    assert ids(receiver) == ["a", "b"]


@sqlite_only
@pytest.mark.parametrize(
    "ask",
    [
        lambda: Reply(503, headers={"retry-after": "300"}),
        lambda: Reply(429, headers={"retry-after": formatdate(time.time() + 300, usegmt=True)}),
        lambda: Reply(429, json.dumps({"ok": False, "parameters": {"retry_after": 300}})),
        lambda: Reply(429, json.dumps({"message": "Slow down", "retry_after": 300.5})),
    ],
    ids=["seconds", "date", "telegram", "discord"],
)
def test_a_receiver_that_asks_for_a_pause_gets_it(desk, receiver, ask):
    courier = desk.courier(desk.route(receiver))
    receiver.answer = lambda _: ask() if len(receiver.requests) == 1 else Reply()
    desk.announce("a")
    desk.turn(courier)
    desk.announce("b")
    desk.turn(courier, after=200)
    assert len(receiver.requests) == 1
    desk.turn(courier, after=110)
    assert [request.id for request in receiver.requests] == ["a", "a", "b"]


def test_a_receiver_that_hangs_delays_no_other(desk, receiver):
    released = threading.Event()
    with Receiver() as stuck:
        stuck.answer = lambda _: released.wait(120) and Reply()
        courier = desk.courier(desk.route(stuck, "stuck"), desk.route(receiver))
        with running(courier):
            desk.announce("a")
            courier.wake()
            wait_for(lambda: stuck.requests, "the request that hangs")
            desk.announce("b")
            courier.wake()
            receiver.wait(2)
            assert stuck.accepted == []
            released.set()
            assert courier.drain(60)
        assert ids(stuck) == ids(receiver) == ["a", "b"]


@sqlite_only
def test_only_the_holder_of_the_lease_sends(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    desk.announce("a")
    desk.announce("b")
    assert not courier.drain(30, may_send=lambda: False)
    assert receiver.requests == []
    assert not courier.drain(30, may_send=lambda: not receiver.requests)
    assert ids(receiver) == ["a"]


@sqlite_only
def test_delivery_goes_on_after_the_database_has_been_away(desk, receiver, caplog):
    courier = desk.courier(desk.route(receiver))
    desk.announce("a")
    faults = [OperationalError("", None, Exception("away"))] * 3
    caplog.set_level(logging.INFO)

    def may_send():
        if faults:
            courier.wake()
            raise faults.pop()
        return True

    with running(courier, may_send):
        receiver.wait(1)
    assert ids(receiver) == ["a"]
    logged = [(record.message, record.exc_info) for record in caplog.records]
    assert logged == [
        ("route hook waits for the database: away", None),
        ("route hook was told: alert a opened", None),
    ]


def test_a_post_erased_while_the_receiver_was_down_is_not_sent(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    desk.post(1, "erased")
    desk.post(2, "kept")
    desk.announce("a", case={"evidence": [1, 2]})
    with desk.database.write() as connection:
        connection.execute(update(schema.posts).where(schema.posts.c.id == 1).values(text=None))
    desk.turn(courier)
    assert [post["text"] for post in receiver.accepted[0].json["evidence"]] == ["kept"]


@sqlite_only
@pytest.mark.parametrize("kind", ["generic", "mattermost"])
def test_the_url_is_in_no_log_error_or_row(desk, receiver, caplog, kind):
    caplog.set_level(logging.DEBUG)
    route = desk.route(receiver, kind=kind)
    courier = desk.courier(route)
    receiver.answer = lambda request: Reply(404, json.dumps({"message": f"no {request.path}"}))
    desk.announce("a")
    desk.turn(courier)
    with pytest.raises(UserError, match="HTTP 404") as error:
        send_test(route, desk.database, "https://console.example")
    with desk.database.read() as connection:
        rows = connection.execute(schema.routes.select()).all()
    assert "HTTP 404" in caplog.text
    assert "s3cr3t" not in f"{caplog.text} {error.value} {rows}"


@sqlite_only
def test_a_test_message_is_marked_and_passes_every_filter(desk, receiver):
    send_test(desk.route(receiver, min_severity="critical"), desk.database, "https://c.example")
    assert receiver.accepted[0].verified()["type"] == "test"
