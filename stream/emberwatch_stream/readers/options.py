"""What a user can say about a file, and the flags that say it. `--help` imports this."""

import argparse
import io
import re
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo

from emberwatch_models.errors import UserError

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open. The defaults read every known format."""

    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of our field and the file's name for it, such as ("text", "Message")."""
    timezone: str = ""
    """The zone of times that state none."""
    day_first: bool | None = None
    encoding: str = ""
    sheet: str = ""
    source: str = ""
    """Replaces each post's source. Keys do not change with it."""
    region: str = ""
    """The region of posts that have none."""
    need_time: bool = True
    """When false, any record with a text is a post, and an unknown time is 0."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(dict(self.columns).items()))
        if self.timezone:
            find_zone(self.timezone)
        if self.encoding:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except LookupError:
                raise UserError(
                    f"--encoding {self.encoding} is not known: try utf-8, cp1251 or gb18030"
                ) from None

    @classmethod
    def from_flags(cls, flags: argparse.Namespace, need_time: bool = True) -> "ReadOptions":
        """Collect what `add_read_flags` parsed."""
        return cls(
            columns=tuple(flags.column),
            timezone=flags.timezone,
            day_first=flags.day_first,
            encoding=flags.encoding,
            sheet=flags.sheet,
            source=getattr(flags, "source", ""),
            region=getattr(flags, "region", ""),
            need_time=need_time,
        )


DEFAULTS = ReadOptions()


def add_read_flags(parser: argparse.ArgumentParser, posts: bool = True) -> None:
    """Add the flags of a command that reads files; `posts=False` leaves out those about posts."""
    group = parser.add_argument_group("reading files")
    group.add_argument(
        "--column",
        action="append",
        default=[],
        type=_column,
        metavar="FIELD=NAME",
        help="the column or JSON key that holds a field, such as text=Message; repeatable",
    )
    group.add_argument(
        "--timezone",
        default="",
        metavar="ZONE",
        help="the zone of times that state none, such as Europe/Moscow or +03:00",
    )
    order = group.add_mutually_exclusive_group()
    order.add_argument(
        "--day-first", action="store_const", const=True, help="01/02/2024 is 1 February"
    )
    order.add_argument(
        "--month-first",
        dest="day_first",
        action="store_const",
        const=False,
        help="01/02/2024 is January 2",
    )
    group.add_argument("--encoding", default="", metavar="NAME", help="such as cp1251 or gb18030")
    group.add_argument("--sheet", default="", metavar="NAME", help="the sheet of a workbook")
    if posts:
        group.add_argument(
            "--source", default="", metavar="NAME", help="count every post under this source"
        )
        group.add_argument(
            "--region", default="", metavar="NAME", help="the region of posts that have none"
        )


def find_zone(name: str) -> tzinfo:
    """Look up an IANA name or a fixed offset."""
    from zoneinfo import ZoneInfo

    if name.upper() in ("UTC", "Z"):
        return UTC
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UserError(
            f"--timezone {name} is not a time zone: give a name like Europe/Moscow or an offset "
            "like +03:00"
        ) from None


def _column(flag: str) -> tuple[str, str]:
    field, _, name = flag.partition("=")
    if not field.strip() or not name.strip():
        raise argparse.ArgumentTypeError(f"{flag!r} is not FIELD=NAME, such as text=Message")
    return field.strip().lower(), name.strip()
