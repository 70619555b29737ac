"""What an alert says."""

from typing import Any, Literal

import msgspec
import xxhash

from emberwatch_stream.periods import iso

Kind = Literal["hostility", "conflict", "topic", "silence"]
Severity = Literal["warning", "high", "critical"]
Event = Literal["opened", "escalated", "widened", "resolved"]
Voices = Literal["crowd", "few_accounts", "one_account", "one_text", "unknown"]
SEVERITIES: tuple[Severity, ...] = ("warning", "high", "critical")
_FEW_POSTS, _MANY_POSTS = 3, 20
"""A region needs a tenth of a flare-up's posts, within these bounds, unless it is the busiest."""


class Case(msgspec.Struct, kw_only=True):
    """What the posts of a flare-up show. It points to posts by id, and holds no text."""

    groups: list[str] = []
    """Every group whose spike is part of the alert, and their parents; the target first."""
    regions: dict[str, int] = {}
    sources: dict[str, int] = {}
    words: list[str] = []
    evidence: list[int] = []
    posts: int = 0
    """The posts examined: all of them, or the latest of a very large flare-up."""
    authors: int = 0
    texts: int = 0
    voices: Voices = "unknown"
    calls_to_violence: int = 0

    @property
    def main_regions(self) -> set[str]:
        """Where the flare-up is, less the regions from which only a stray post came."""
        sizes = self.regions.values()
        enough = min(max(sum(sizes) / 10, _FEW_POSTS), _MANY_POSTS, max(sizes, default=0))
        return {region for region, posts in self.regions.items() if posts >= enough}


class Alert(msgspec.Struct, kw_only=True):
    """One episode. Times are Unix seconds.

    For a silent stream, `observed` is 0 and `expected` is the posts that were due.
    """

    id: str
    kind: Kind
    group_id: str | None = None
    topic: int | None = None
    severity: Severity = "warning"
    started_at: int
    fired_at: int
    resolved_at: int | None = None
    observed: int
    expected: float
    history: bool = False
    paged: bool = False
    case: Case = msgspec.field(default_factory=Case)
    acknowledged_by: str | None = None
    verdict: bool | None = None
    silenced_until: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """As users get it: flat, with ISO 8601 times."""
        row: dict[str, Any] = msgspec.to_builtins(self)
        row = {"group" if name == "group_id" else name: value for name, value in row.items()}
        times = ("started_at", "fired_at", "resolved_at", "silenced_until")
        row |= {name: row[name] and iso(row[name]) for name in times}
        case: dict[str, Any] = row.pop("case")
        return row | {"status": "open" if self.resolved_at is None else "resolved"} | case


def alert_id(*identity: object) -> str:
    """The same on every replay of the same posts."""
    return xxhash.xxh3_64_hexdigest(repr(identity).encode())


class Quote(msgspec.Struct):
    """A post that makes an alert's case, read at the moment it is shown."""

    id: int
    time: int
    source: str
    url: str | None
    text: str
    spans: list[tuple[int, int]]
