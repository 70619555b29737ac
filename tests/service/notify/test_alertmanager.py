import pytest
from sqlalchemy import update

from emberwatch_service.notify.routes import Route
from emberwatch_service.notify.trial import send_test
from emberwatch_stream.store import schema
from tests.rigs.prometheus import Alertmanager

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def test_an_alerts_whole_life_in_a_real_alertmanager(desk):
    with Alertmanager() as server:

        def firing():
            return [(a["labels"]["alert_id"], a["labels"]["severity"]) for a in server.firing()]

        route = Route(name="hook", kind="alertmanager", url=server.url)
        courier = desk.courier(route)
        desk.announce("a")
        desk.turn(courier)
        [alert] = server.firing()
        assert alert["labels"]["group"] == "tatars"
        assert alert["generatorURL"] == "https://console.example/alerts/a"
        assert "30, against 1.2" in alert["annotations"]["description"]

        desk.announce("a", "escalated", severity="critical")
        desk.turn(courier)
        assert firing() == [("a", "critical")]

        server.stop()
        desk.turn(courier, after=61)
        assert desk.state().attempts == 1
        server.start()
        assert firing() == []
        desk.turn(courier, after=61)
        assert firing() == [("a", "critical")]
        assert (desk.state().attempts, desk.state().delivered) == (0, 2)

        desk.announce("a", "resolved", severity="critical")
        desk.turn(courier, after=61)
        assert firing() == []

        send_test(route, desk.database, "https://console.example")
        assert [alert["labels"]["alertname"] for alert in server.firing()] == ["EmberwatchTest"]


def test_a_silenced_alert_is_not_repeated_until_the_silence_ends(desk, receiver):
    courier = desk.courier(desk.route(receiver, kind="alertmanager"))
    desk.announce("a")
    desk.turn(courier)
    with desk.database.write() as connection:
        connection.execute(update(schema.alerts).values(silenced_until=int(desk.now) + 600))
    receiver.requests.clear()
    desk.turn(courier, after=300)
    assert receiver.requests == []
    desk.turn(courier, after=301)
    assert [request.json[0]["labels"]["alert_id"] for request in receiver.requests] == ["a"]
