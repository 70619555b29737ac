"""What the parts of the analyst hand each other, and keep in its checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from emberwatch_stream.alerts import Alert, Event


class Episode(msgspec.Struct):
    """An open alert, and the series that keep it open."""

    alert: Alert
    lead: str
    """The series whose figures the alert shows."""
    series: dict[str, int]
    """Every series that has joined, and since when it has been high."""
    spiking: list[str]
    groups: list[str]
    usual_share: float = 0.0
    """The lead's expected posts over the stream's, to bring the figures up to date."""
    review_at: int = 0


class Kept(msgspec.Struct):
    """An alert from before a rebuild, which lends its id to the same event when it is found."""

    id: str
    group: str | None
    start: int
    end: int


@dataclass(frozen=True)
class Update:
    """An alert as it stood at `time`, and what had just happened to it, if anything."""

    alert: Alert
    event: Event | None
    time: int
    parents: Sequence[str] = ()
    """Of the alert's group."""
    post_times: Sequence[int] = ()
