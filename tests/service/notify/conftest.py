import time
from types import SimpleNamespace

import pytest
from sqlalchemy import insert

from emberwatch_service.notify.courier import Courier
from emberwatch_service.notify.routes import Route
from emberwatch_stream.alerts import Alert, Case
from emberwatch_stream.store import alerts, outbox, schema
from tests.rigs.receiver import SECRET, Receiver

GROUPS = {
    "tatars": SimpleNamespace(names={"en": "Tatars", "ru": "татары"}),
    "chechens": SimpleNamespace(names={"en": "Chechens"}),
    "north-caucasians": SimpleNamespace(names={"en": "North Caucasians"}),
}


class Desk:
    """Stands in for the analyst, with a clock that the test moves."""

    def __init__(self, database):
        self.database = database
        self.now = time.time()

    def courier(self, *routes, **options):
        url = "https://console.example/"
        options.setdefault("clock", lambda: self.now)
        courier = Courier(self.database, routes, url, GROUPS, **options)
        courier.register()
        return courier

    def route(self, receiver, name="hook", **fields):
        secret = SECRET if fields.get("kind", "generic") == "generic" else None
        return Route(name=name, url=receiver.url, **{"secret": secret} | fields)

    def announce(self, name, event="opened", *, group="tatars", case=None, **fields):
        usual = {"kind": "hostility", "started_at": 1_700_000_040, "fired_at": 1_700_000_640}
        alert = Alert(
            id=name,
            group_id=group,
            case=Case(**{"groups": [group] if group else []} | (case or {})),
            resolved_at=1_700_009_000 if event == "resolved" else None,
            **usual | {"observed": 30, "expected": 1.25, "paged": True} | fields,
        )
        with self.database.write() as connection:
            alerts.save(connection, alert)
            alerts.announce(connection, alert, event, self.now)

    def post(self, number, text, url=None):
        row = dict.fromkeys(("key", "time", "edited", "stored_at"), 1_700_000_100)
        row |= dict.fromkeys(("source", "region", "lang", "judged_by"), "")
        row |= {"id": number, "text": text, "url": url, "erased": False}
        with self.database.write() as connection:
            connection.execute(insert(schema.posts), row)

    def turn(self, courier, after=0):
        """Let time pass, then give each route one try."""
        self.now += after
        for lane in courier._lanes:
            lane.deliver(lambda: True)

    def state(self, name="hook"):
        with self.database.read() as connection:
            return {state.name: state for state in outbox.states(connection)}.get(name)


@pytest.fixture
def desk(database):
    return Desk(database)


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started
