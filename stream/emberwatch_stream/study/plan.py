"""What a study is asked to read, and how to model it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from emberwatch_models.errors import UserError
from emberwatch_models.studies import registry
from emberwatch_models.studies.model import Model
from emberwatch_models.studies.stages import in_two_stages
from emberwatch_stream.periods import END_OF_TIME, Periods
from emberwatch_stream.readers.options import ReadOptions, find_zone

Progress = Callable[[str, float], object]
"""Told the name of a step, and what share of it is done."""

MOST_TOPICS = 1000


@dataclass(frozen=True)
class Plan:
    model: str = "artm"
    topics: int | None = None
    seed: int = 0
    two_stage: bool = False
    seed_words: tuple[str, ...] = ()
    """Words to lean toward, in place of the names of peoples."""
    since: int = 0
    until: int = END_OF_TIME
    every: str | None = None
    """The report's period, such as "1w" or "1mo". None suits it to the archive."""
    timezone: str = "UTC"
    language: Literal["en", "ru"] = "en"

    def __post_init__(self) -> None:
        # Everything is checked now, and not after an hour of reading.
        self.fitter()
        Periods.parse(self.every or "1d", find_zone(self.timezone))
        if not 1 <= (1 if self.topics is None else self.topics) <= MOST_TOPICS:
            raise UserError(f"the number of topics must be from 1 to {MOST_TOPICS}")
        if not 0 <= self.seed < 2**31:
            raise UserError(f"the seed must be from 0 to {2**31 - 1}")
        if not all(isinstance(bound, int) for bound in (self.since, self.until)):
            raise UserError("since and until are Unix seconds: periods.moment reads a date as one")
        if isinstance(self.seed_words, str):
            raise UserError("seed_words takes several words: put the one in a tuple")
        if self.since >= self.until:
            raise UserError("the period is empty: --since must come before --until")
        if self.language not in ("en", "ru"):
            raise UserError(f"a report is written in en or ru, not in {self.language!r}")

    @property
    def bounded(self) -> bool:
        return (self.since, self.until) != (0, END_OF_TIME)

    def fitter(self) -> Model:
        model = registry.load(self.model)
        return in_two_stages(model) if self.two_stage else model


@dataclass(frozen=True)
class Files:
    paths: tuple[str, ...]
    options: ReadOptions = field(default_factory=ReadOptions)
    regions: Mapping[str, str] = field(default_factory=dict)
    """The region of each source whose posts carry none."""


@dataclass(frozen=True)
class Stored:
    """A database, by its path or URL. It holds only the posts that name a group."""

    location: str = field(repr=False)
