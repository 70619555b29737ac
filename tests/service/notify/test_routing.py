"""Which route hears of what."""

import pytest

from emberwatch_models.errors import UserError
from emberwatch_stream.regions import region_id
from tests.rigs.api import FLARE_UP, flare_up
from tests.rigs.world import HOUR, World, burst, post


def heard(receiver):
    return [(request.json["id"], request.json["type"]) for request in receiver.accepted]


def test_a_flare_up_is_one_message_by_default(desk, receiver):
    courier = desk.courier(desk.route(receiver))
    for event in ("opened", "widened", "widened", "resolved"):
        desk.announce("a", event)
    assert desk.state().pending == 1
    assert courier.drain(30)
    assert heard(receiver) == [("a", "alert.opened")]


def test_escalations_follow_and_resolutions_come_on_request(desk, receiver):
    courier = desk.courier(desk.route(receiver, resolutions=True))
    for event, severity in [("opened", "warning"), ("escalated", "high"), ("resolved", "high")]:
        desk.announce("a", event, severity=severity)
        desk.turn(courier)
    assert [kind for _, kind in heard(receiver)] == [
        "alert.opened",
        "alert.escalated",
        "alert.resolved",
    ]
    assert len({request.id for request in receiver.accepted}) == 3


def test_an_alert_opens_for_a_route_when_it_becomes_severe_enough(desk, receiver):
    courier = desk.courier(desk.route(receiver, min_severity="high", resolutions=True))
    desk.announce("mild")
    desk.announce("mild", "resolved")
    desk.announce("a")
    desk.turn(courier)
    desk.announce("a", "escalated", severity="critical")
    desk.turn(courier)
    assert heard(receiver) == [("a", "alert.opened")]


def test_an_alert_opens_for_a_region_when_it_spreads_there(desk, receiver):
    courier = desk.courier(desk.route(receiver, regions=["Москва"]))
    desk.announce("a", case={"regions": {"tatarstan": 9}})
    desk.turn(courier)
    assert heard(receiver) == []
    for _ in range(2):
        desk.announce("a", "widened", case={"regions": {"tatarstan": 9, "moscow": 5}})
        desk.turn(courier)
    assert heard(receiver) == [("a", "alert.opened")]


@pytest.mark.parametrize(
    ("here", "elsewhere", "told"),
    [(2, 6, 0), (3, 37, 0), (4, 36, 1), (19, 900, 0), (20, 900, 1), (2, 1, 1)],
)
def test_a_region_needs_more_than_stray_posts(desk, receiver, here, elsewhere, told):
    desk.courier(desk.route(receiver, regions=["Москва"]))
    desk.announce("a", case={"regions": {"tatarstan": elsewhere, "moscow": here}})
    assert desk.state().pending == told


def test_a_regions_route_is_told_when_its_stray_post_becomes_many(desk, receiver):
    world = World(desk.database)
    desk.courier(desk.route(receiver, regions=["Тверь"]))
    flare_up(
        world, post("[hostile] Таджики", FLARE_UP, region=region_id("Тверь")), until=FLARE_UP + HOUR
    )
    assert (len(world.alerts()[0].case.regions), desk.state().pending) == (2, 0)
    spread = burst("[hostile] Таджики", FLARE_UP + HOUR, size=6, region=region_id("Тверь"))
    world.live(spread, FLARE_UP + 2 * HOUR)
    assert (world.told(), desk.state().pending) == (["opened", "widened"], 1)


def test_a_route_for_a_parent_group_hears_of_its_children(desk, receiver):
    courier = desk.courier(desk.route(receiver, groups=["north-caucasians"]))
    desk.announce("other")
    desk.announce("child", group="chechens", case={"groups": ["chechens", "north-caucasians"]})
    desk.turn(courier)
    assert heard(receiver) == [("child", "alert.opened")]


def test_a_silent_stream_goes_to_every_route_that_does_not_opt_out(desk, receiver):
    narrow = desk.route(receiver, groups=["tatars"], regions=["moscow"], min_severity="critical")
    courier = desk.courier(narrow, desk.route(receiver, "deaf", silent_stream=False))
    desk.announce("a", group=None, kind="silence")
    desk.turn(courier)
    assert (desk.state().delivered, desk.state("deaf").delivered) == (1, 0)


def test_a_new_route_is_spared_the_past(desk, receiver):
    desk.announce("old")
    courier = desk.courier(desk.route(receiver))
    desk.announce("new")
    desk.turn(courier)
    assert heard(receiver) == [("new", "alert.opened")]


def test_a_route_left_out_of_one_run_keeps_its_place(desk, receiver):
    desk.courier(desk.route(receiver))
    desk.courier()
    desk.announce("a")
    assert desk.state() is None
    desk.turn(desk.courier(desk.route(receiver)))
    assert heard(receiver) == [("a", "alert.opened")]


def test_mistaken_groups_and_repeated_names_are_refused_at_the_start(desk, receiver):
    with pytest.raises(UserError, match="did you mean 'tatars'"):
        desk.courier(desk.route(receiver, groups=["Tatar"]))
    with pytest.raises(UserError, match="2 routes are named 'hook'"):
        desk.courier(desk.route(receiver), desk.route(receiver))
