"""Replies that list things: a page with a cursor, or all the pages as CSV."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from emberwatch_models.errors import UserError
from emberwatch_service.api.params import LARGEST_ID, Paged
from emberwatch_stream.periods import END_OF_TIME, iso
from emberwatch_stream.spreadsheets import BOM, csv_lines

Item = TypeVar("Item")
Row = dict[str, Any]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]

# What a cursor may hold. It comes back from the caller, so it is checked like any input.
Moment = Annotated[int, msgspec.Meta(ge=0, le=END_OF_TIME)]
Number = Annotated[int, msgspec.Meta(ge=0, le=LARGEST_ID)]
Key = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]

AS_CSV: dict[int | str, Row] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


class Reply(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Page(Reply, Generic[Item]):
    items: list[Item]
    next: str | None = None
    """Send it as `cursor`, with the same parameters, for more. Null on the last page."""


class Ranked(Page[Item], Generic[Item]):
    since: Time
    """With `until`, the whole hours that were counted."""
    until: Time


def ranked(rows: Sequence[Any], query: Paged, start: int, end: int) -> Row:
    """A page of a ranking, whose cursor is a rank."""
    [first] = position(query.cursor, tuple[Number]) or [0]
    last = first + query.limit
    more = cursor(last) if last < len(rows) else None
    return {"items": rows[first:last], "next": more, "since": iso(start), "until": iso(end)}


def cut(rows: Sequence[Item], limit: int, place: Callable[[Item], Any]) -> tuple[list[Item], Any]:
    """A page and its `next`, from one row more than it holds."""
    return list(rows[:limit]), cursor(*place(rows[limit - 1])) if len(rows) > limit else None


def cursor(*position: int | str) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(position)).decode().rstrip("=")


def position(given: str | None, shape: Any) -> Any:
    if not given:
        return None
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(given + "=="), type=shape)
    except (ValueError, msgspec.DecodeError):
        raise UserError("that cursor is not from this list: start again without one") from None


def spreadsheet(
    name: str, columns: Sequence[str], pages: Iterable[Iterable[Mapping[str, Any]]]
) -> StreamingResponse:
    def chunks() -> Iterator[str]:
        yield BOM + csv_lines([columns])
        for rows in pages:
            yield csv_lines([row[column] for column in columns] for row in rows)

    headers = {"content-disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)
