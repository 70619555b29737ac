"""Makes a post of a table's row, or of a flat JSON object's values."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from operator import itemgetter

from emberwatch_stream.posts import Deletion, Post
from emberwatch_stream.readers.columns import fold
from emberwatch_stream.readers.fields import Unreadable, label, make_deletion, make_post
from emberwatch_stream.readers.options import ReadOptions, find_zone
from emberwatch_stream.readers.times import TimeReader

_FIELDS = ("id", "text", "title", "source", "author", "region", "lang", "url", "edited", "deleted")
_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_MIDNIGHT = re.compile(r"[T ]0?0:00(?::00)?$")
_WHOLE_NUMBER = re.compile(r"\d+\.0")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+\d+")
_PLACEHOLDERS = frozenset({"-", "—", "nan", "inf", "null", "none", "na", "n/a"})
_CELL_ERROR = re.compile(r"#(?:n/a|н/д|[^\W\d]+(?:/0)?[!?])", re.IGNORECASE)
_SERIAL_DATE = re.compile(r"[3-7]\d{4}(?:[.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30)


def time_reader(column: object, options: ReadOptions) -> TimeReader:
    """How to read the times in a column, going by the options and the language of its name.

    Russian monitoring services export Moscow time, day first; Weibo shows China time.
    """
    initial = fold(column)[:1]
    russian, chinese = "а" <= initial <= "я", "\u4e00" <= initial <= "\u9fff"
    zone = options.timezone or ("Europe/Moscow" if russian else "Asia/Shanghai" if chinese else "")
    day_first = True if russian and options.day_first is None else options.day_first
    return TimeReader(find_zone(zone) if zone else UTC, day_first, options.need_time)


def time_position(found: Mapping[str, int]) -> int | None:
    """The column that holds the day."""
    return found.get("date", found.get("time"))


class Layout:
    """Where a post's fields stand in a row."""

    def __init__(
        self, header: Sequence[object], found: Mapping[str, int], times: TimeReader, cells: bool
    ) -> None:
        """`cells`: values have been through a spreadsheet, where a number may be text or a date."""
        # Absent fields point at a None that `record` appends.
        self._values = itemgetter(*(found.get(field, -1) for field in (*_FIELDS, "date", "time")))
        self._times = times
        self._cells = cells
        text_column = fold(header[found["text"]]) if "text" in found else ""
        self._platform = "weibo" if text_column.startswith("微博") else ""
        # Elsewhere a title repeats the text, or belongs to the post that a comment is under.
        self._title_leads = text_column == "selftext"

    def record(self, row: Sequence[object]) -> Post | Deletion:
        post_id, text, title, source, author, region, lang, url, edited, deleted, day, time = (
            self._values((*row, None))
        )
        source = label(source) or self._platform
        post_id = self._intact(post_id)
        if deleted and str(deleted).strip().lower() in ("true", "1"):
            return make_deletion(source, post_id)
        if self._cells and not isinstance(text, str):
            text = "" if text is None else label(text)
        if title and isinstance(title, str):
            if not text:
                text = title
            elif self._title_leads:
                text = f"{title}\n\n{text}"
        if self._times.required and isinstance(text, str) and not text.strip("\0 \t\r\n"):
            raise Unreadable("no text")
        if text is None:
            raise Unreadable("no text")
        return make_post(
            source,
            post_id,
            text,
            self._times.post_time(self._when(day, time)),
            source=source,
            author=author,
            region=region,
            lang=lang,
            url=url,
            edited=self._times.edit_time(edited),
        )

    def _intact(self, post_id: object) -> object:
        """Drop an id that is rounded or a placeholder: it would merge different posts."""
        if isinstance(post_id, float) and abs(post_id) >= 1e15:
            return None
        if self._cells and isinstance(post_id, str) and not post_id.isdigit():
            post_id = post_id.strip()
            if _WHOLE_NUMBER.fullmatch(post_id):
                return post_id[:-2]
            if _ROUNDED_NUMBER.fullmatch(post_id):
                number = float(post_id.replace(",", "."))
                return number if number < 1e11 else None  # Excel rounds from twelve digits.
            if post_id.lower() in _PLACEHOLDERS or _CELL_ERROR.fullmatch(post_id):
                return None
        return post_id

    def _when(self, day: object, time: object) -> object:
        if self._cells:
            day, time = day and _from_serial(day), time and _from_serial(time)
        if day is None or day == "":
            return time
        if isinstance(time, float) and 0 <= time < 1:
            time = str(timedelta(seconds=min(round(time * 86400), 86399)))
        if isinstance(time, str) and _CLOCK.match(time):
            date = _MIDNIGHT.sub("", str(day).strip())
            return day if ":" in date else f"{date} {time.strip()}"
        return day if time is None or time == "" else time


def _from_serial(value: object) -> object:
    """A date cell that has lost its format shows as days since 1900."""
    if not _SERIAL_DATE.fullmatch(text := str(value)):
        return value
    seconds = round(float(text.replace(",", ".")) * 86400)
    return (_SERIAL_EPOCH + timedelta(seconds=seconds)).isoformat()
