"""Dates with month names, AM and PM, or a named zone: dateutil, taught Russian."""

import re
from datetime import datetime

from dateutil import parser

_MONTHS = (
    "янв января январь",
    "фев февр февраля февраль",
    "мар марта март",
    "апр апреля апрель",
    "мая май",
    "июн июня июнь",
    "июл июля июль",
    "авг августа август",
    "сен сент сентября сентябрь",
    "окт октября октябрь",
    "ноя нояб ноября ноябрь",
    "дек декабря декабрь",
)
# Only abbreviations with one meaning: CST is both Chicago and Beijing.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "MSK": 3, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
# dateutil reads "GMT+3" as POSIX does, three hours west; people mean east.
_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT)(?=[+-]\d)")
_WORD_OR_YEAR_FIRST = re.compile(r"[^\W\d]{3}|^\d{4}-")


class _Words(parser.parserinfo):
    MONTHS = [  # noqa: RUF012
        (*english, *russian.split())  # type: ignore[misc]
        for english, russian in zip(parser.parserinfo.MONTHS, _MONTHS, strict=True)
    ]
    JUMP = [*parser.parserinfo.JUMP, "г", "года", "в"]  # noqa: RUF012


_PARSER = parser.parser(_Words())


def parse_worded(text: str) -> datetime:
    """Raises `ValueError` unless the year, the month and the day are all stated."""
    if not _WORD_OR_YEAR_FIRST.search(text):
        raise ValueError(text)
    text = _BEFORE_OFFSET.sub("", text.replace("МСК", "MSK").replace("мск", "MSK"))
    # dateutil fills gaps from a default, so a gap shows as a difference between two defaults.
    one, other = (
        _PARSER.parse(text, default=default, tzinfos=_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if one != other:
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600
