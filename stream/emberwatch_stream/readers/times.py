"""Reads times as people and programs write them."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from email.utils import parsedate_to_datetime
from functools import lru_cache

from emberwatch_stream.readers import limits
from emberwatch_stream.readers.fields import Unreadable

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)(\d{6})?")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?![\d./-])(?:\s*г\.?)?[,T\s]*(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})[./年-](\d\d?)[./月-](\d\d?)(?!\d)日?[,T\s]*(.*)")
_TWITTER = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}")
_LONGEST = 80
_WORDS = re.compile(r"[^\W\d]{2,}")
NO_ZONE = "%s: times have no zone and are read as %s. If that is wrong, give --timezone"
POSTS_WITH_NO_ZONE = (
    f"{NO_ZONE} and use a new database: one that already holds these posts would keep the wrong "
    "times, or count them twice"
)


class AmbiguousDate(Unreadable):
    """The day and the month could be either way round."""


@dataclass(frozen=True)
class TimeReader:
    """Turns a value into Unix seconds, or raises `Unreadable`."""

    zone: tzinfo = UTC
    day_first: bool | None = None
    required: bool = True

    def post_time(self, value: object) -> int:
        """When a post was made; 0 if that is unknown and not required."""
        try:
            seconds = self.seconds(value)
            if seconds < limits.EARLIEST:
                raise Unreadable(f"bad time {_shown(value)}: it is before 1995")
            if seconds > time.time() + limits.AHEAD:
                raise Unreadable(f"bad time {_shown(value)}: it is over a day in the future")
        except Unreadable:
            if self.required:
                raise
            return 0
        return seconds

    def edit_time(self, value: object) -> int:
        """When a post was edited, or 0. A bad value here does not cost the post."""
        if value:
            with suppress(Unreadable):
                return self.post_time(value)
        return 0

    def seconds(self, value: object) -> int:
        if value is None or value == "":
            raise Unreadable("no time")
        try:
            moment = self.moment(value)
            if isinstance(moment, datetime):
                if moment.tzinfo is None:
                    moment = moment.replace(tzinfo=self.zone)
                seconds = int(moment.timestamp())
            else:
                seconds = _from_unix(moment)
            if abs(seconds) <= limits.LATEST:
                return seconds
        except (ValueError, ArithmeticError):
            pass
        raise Unreadable(f"bad time {_shown(value)}: use ISO 8601 or Unix time, and a real date")

    def moment(self, value: object) -> datetime | float:
        """Parse `value`, leaving a missing zone or unit open. May raise `ValueError`."""
        if isinstance(value, str) and len(value) <= _LONGEST:
            return self._parse(value.strip())
        if isinstance(value, datetime | int | float) and not isinstance(value, bool):
            return value
        raise ValueError(value)

    def _parse(self, text: str) -> datetime | float:
        if text[4:5] == "-" or text[8:9] == "T":
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if len(text) == 10 and text.isdecimal():
            return int(text)
        if _NUMBER.fullmatch(text):
            if compact := _COMPACT_DATE.fullmatch(text):
                return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
            return float(text.replace(",", "."))
        if _TWITTER.fullmatch(text):
            return parsedate_to_datetime(text)  # Far faster than dateutil.
        if match := _YEAR_LAST.fullmatch(text):
            first, separator, second, year, clock = match.groups()
            day_first = self._order(text, int(first), separator, int(second))
            day, month = (first, second) if day_first else (second, first)
            if len(year) == 2:
                year = ("19" if year >= "69" else "20") + year
        elif match := _YEAR_FIRST.fullmatch(text):
            year, month, day, clock = match.groups()
        else:
            return _in_words(text)
        iso = f"{year}-{month:0>2}-{day:0>2} {clock or '00:00'}"
        try:
            return datetime.fromisoformat(iso)
        except ValueError:
            datetime.fromisoformat(iso[:10])  # Or dateutil would swap the day and the month.
            return _in_words(iso)

    def _order(self, text: str, first: int, separator: str, second: int) -> bool:
        if self.day_first is not None:
            return self.day_first
        # No country that writes dates with dots puts the month first.
        if separator == "." or first > 12 or first == second:
            return True
        if second > 12:
            return False
        raise AmbiguousDate(
            f"the date {_shown(text)} can be read in two ways: pass --day-first or --month-first"
        )


def date_order(values: Iterable[object]) -> bool | None:
    """Find whether a column's dates put the day first, reading no further than needed.

    None means that it does not matter. Raises `AmbiguousDate` if it does and nothing tells.
    """
    doubt: AmbiguousDate | None = None
    others = 0
    for value in values:
        match = _YEAR_LAST.match(value.strip()) if isinstance(value, str) else None
        if match is None or match[2] == ".":
            others += 1
            if others > 100 and doubt is None:
                break
            continue
        first, second = int(match[1]), int(match[3])
        if min(first, second) <= 12 < max(first, second) <= 31:
            return first > 12
        if doubt is None:
            try:
                TimeReader().seconds(value)
            except AmbiguousDate as error:
                doubt = error
            except Unreadable:
                pass
    if doubt:
        raise doubt
    return None


def lacks_zone(value: object) -> bool:
    try:
        moment = TimeReader(day_first=True).moment(value)
    except (ValueError, ArithmeticError):
        return False
    return isinstance(moment, datetime) and moment.tzinfo is None


def _from_unix(number: float) -> int:
    # Seconds, or milli-, micro- or nanoseconds: since 1995 their ranges do not overlap.
    for unit in (1, 10**3, 10**6, 10**9):
        if abs(number) < 10**11 * unit:
            return int(number // unit)
    raise ValueError(number)


@lru_cache(maxsize=4096)
def _in_words(text: str) -> datetime:
    from emberwatch_stream.readers.worded_dates import parse_worded  # dateutil is slow to import.

    return parse_worded(text)


def _shown(value: object) -> str:
    """Reasons are stored, and what stands in the time's place may be a name or a whole profile."""
    if isinstance(value, str):
        return repr(_WORDS.sub("…", value[:40]))
    return repr(value)[:40] if isinstance(value, int | float) else "(not a string or number)"
