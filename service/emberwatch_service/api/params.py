"""The parameters that many endpoints share."""

from datetime import tzinfo
from typing import Annotated, Literal

from fastapi import Path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from emberwatch_models.errors import UserError
from emberwatch_stream import periods
from emberwatch_stream.readers.options import find_zone
from emberwatch_stream.store import trends
from emberwatch_stream.store.counts import HOUR
from emberwatch_stream.store.ranges import Facets

LARGEST_ID = 2**53 - 1
"""The largest whole number that JavaScript holds exactly."""


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("NUL is not allowed")
    return text


# With a length to check, pydantic also refuses lone surrogates.
Name = Annotated[str, Field(max_length=256), AfterValidator(_storable)]
Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]
PathId = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Signal = Literal["mentions", "hostile", "conflict"]
Format = Annotated[
    Literal["json", "csv"], Field(description="CSV holds every page, and opens safely in Excel.")
]


class Given(BaseModel):
    """A misspelt filter is refused, since ignoring it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid")


class Cursored(Given):
    cursor: Name | None = Field(None, description="The `next` of the page before.")


class Paged(Cursored):
    limit: int = Field(50, ge=1, le=200)


class Window(Given):
    since: Name | None = Field(None, description="An ISO 8601 date or time, or Unix time.")
    until: Name | None = Field(None, description="The first moment that is left out.")
    timezone: Name = Field("UTC", description="In which days begin, such as Europe/Moscow.")

    def zone(self) -> tzinfo:
        return find_zone(self.timezone)

    def bounds(self) -> tuple[int, int]:
        start = periods.moment(self.since, self.zone()) if self.since else 0
        end = periods.moment(self.until, self.zone()) if self.until else periods.END_OF_TIME
        if start > end:
            raise UserError("`since` is after `until`")
        return start, end

    def hours(self, connection: Connection) -> tuple[int, int]:
        """The whole hours, within the bounds, from the first post to the last."""
        start, end = self.bounds()
        first, last = trends.extent(connection, start, end) or (start, start - start % HOUR)
        return first - first % HOUR, last + -last % HOUR


class Faceted(Given):
    region: Name | None = Field(None, description="In any spelling. Empty: posts with none.")
    source: Name | None = None
    lang: Name | None = None

    def facets(self) -> Facets:
        return Facets.asked(self.region, self.source, self.lang)
