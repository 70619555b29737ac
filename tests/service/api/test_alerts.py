from emberwatch_stream.alerts import Alert
from emberwatch_stream.store import alerts, outbox
from tests.rigs.api import END, flare_up
from tests.rigs.world import DAY, HOUR, START, burst, everyday


def test_an_alert_shows_its_evidence_and_its_topic(story):
    [listed] = story.items("alerts")
    alert = story.read(f"alerts/{listed['id']}")
    [stored] = story.world.alerts()
    assert alert.items() >= (stored.as_dict() | {"topic": alert["topic"]}).items()
    assert "драка" in alert["topic_words"]
    assert [q["text"][slice(*q["spans"][0])] for q in alert["quotes"]] == ["Таджики"] * 5


def test_alerts_are_filtered(story):
    wanted = {"group": "central-asians", "kind": "hostility", "status": "resolved"}
    assert len(story.items("alerts", **wanted, history=False, severity="warning")) == 1
    for query in ({"group": "tatars"}, {"status": "open"}, {"severity": "high"}, {"since": END}):
        assert story.items("alerts", **query) == []


def test_pages_lose_no_alert_among_those_of_one_minute(api):
    figures = {"started_at": START, "fired_at": START, "observed": 9, "expected": 1}
    with api.world.database.write() as connection:
        for name in "abcde":
            alerts.save(connection, Alert(id=name, kind="conflict", **figures))
    assert [alert["id"] for alert in api.items("alerts", limit=2)] == list("edcba")


def test_actions_are_recorded_and_a_silence_holds_the_next_page_back(api):
    world = api.world
    flare_up(world)
    path = f"alerts/{api.items('alerts')[0]['id']}"
    assert api.ok("POST", f"{path}/acknowledge")["acknowledged_by"] == "local"
    assert api.ok("POST", f"{path}/verdict", {"verdict": False})["verdict"] is False
    silenced = api.ok("POST", f"{path}/silence", {"span": "2d"})
    assert silenced["silenced_until"] == "2026-01-13T00:00:00+00:00"
    again = burst("[hostile] Таджики", END + HOUR, size=80)
    world.live([*everyday(END, END + 2 * HOUR), *again], END + 2 * HOUR)
    assert [alert["paged"] for alert in api.items("alerts")] == [False, True]

    alert = api.ok("DELETE", f"{path}/silence")
    assert alert["silenced_until"] is None
    taken = [(action["action"], action["target"]) for action in alert["actions"]]
    assert taken == [(a, alert["id"]) for a in ("unsilence", "silence", "verdict", "acknowledge")]
    assert api.items("actions", limit=3) == alert["actions"]
    assert api.post("alerts/none/acknowledge").status_code == 404


def test_a_route_shows_its_backlog_and_no_receiver(api):
    with api.world.database.write() as connection:
        outbox.register(connection, {"team": outbox.Subscription(receiver="a-secret-hash")})
        times = {"started_at": START, "fired_at": START}
        alert = Alert(id="a", kind="conflict", observed=9, expected=1, **times)
        alerts.announce(connection, alert, "opened", START + DAY)
    [route] = api.items("routes")
    assert (route["pending"], route["waiting_since"]) == (1, "2026-01-06T00:00:00+00:00")
    assert "secret" not in str(route)
