"""Finds our fields among a table's columns or an object's keys."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from emberwatch_models.errors import UserError
from emberwatch_stream.readers.options import ReadOptions

_NOT_A_LETTER = re.compile(r"[\W_]+")
_DATES = "date, дата, 日期"
# For each field, the names it goes by, the most trusted first.
_POST_NAMES = {
    "id": "id, post id, message id, tweet id, comment id, id str, id сообщения, id поста,"
    "идентификатор, 微博id, 评论id",
    "text": "text, full text, message, content, body, selftext, post text, message text, tweet,"
    "tweet text, comment, текст, текст сообщения, текст поста, текст публикации, сообщение,"
    "комментарий, 微博正文, 正文, 微博内容, 评论内容, 内容, 文本",
    "title": "title, headline, заголовок, 标题",
    "time": "time, timestamp, datetime, created at, created utc, created, published at, published,"
    "posted at, время, дата и время, дата время, время публикации,"
    "发布时间, 完整日期, 评论时间, 时间",
    "date": f"{_DATES}, дата публикации, дата сообщения, 发布日期",
    "source": "source, channel, chat, subreddit, источник, площадка, место публикации, канал, чат",
    "author": "author, author id, user id, from id, username, user, автор, кто пишет, 用户id,"
    "用户昵称",
    "region": "region, регион, ip属地, 地区, 省份, city, город, 发布位置",
    "lang": "lang, language, язык, 语言",
    "url": "url, link, permalink, ссылка, ссылка на сообщение, url сообщения, 微博链接, 链接",
    "edited": "edited, edited at",
    "deleted": "deleted",
}


def fold(name: object) -> str:
    """Spell a column's name without case, spaces or punctuation."""
    if not isinstance(name, str) or len(name) > 200:
        return ""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Columns:
    """The fields to look for."""

    names: Mapping[str, Sequence[str]]
    """For each field, the folded names it goes by."""
    required: Sequence[str]
    named: Mapping[str, str]
    """The user's own choices, which must all be found."""

    @classmethod
    def of(
        cls, names: Mapping[str, Sequence[str]], required: Sequence[str], options: ReadOptions
    ) -> "Columns":
        for field, _ in options.columns:
            if field not in names:
                raise UserError(f"--column {field}=...: the fields are {', '.join(names)}")
        folded = {field: [fold(name) for name in (field, *names[field])] for field in names}
        return cls(folded, required, dict(options.columns))

    @classmethod
    def of_posts(cls, options: ReadOptions) -> "Columns":
        names = {field: spellings.split(",") for field, spellings in _POST_NAMES.items()}
        return cls.of(names, ("text", "time") if options.need_time else ("text",), options)

    def find(self, header: Sequence[object]) -> dict[str, int]:
        """The position of each field that `header` has."""
        positions: dict[str, int] = {}
        for position, cell in enumerate(header):
            positions.setdefault(fold(cell), position)
        positions.pop("", None)
        found = {}
        for field, name in self.named.items():
            position_of = header.index(name) if name in header else positions.get(fold(name))
            if position_of is not None:
                found[field] = position_of
        # A day named as the time still takes its hours from the column beside it.
        if fold(self.named.get("time")) in self.names.get("date", ()) and "time" in found:
            found.setdefault("date", found.pop("time"))
        # Our own shape is read by its own names alone, as it is on the fast path.
        ours = {"id", "text", "time"} <= positions.keys()
        for field, names in self.names.items():
            if field in found or (
                field in self.named and not (field == "time" and "date" in found)
            ):
                continue
            for name in names[:1] if ours else names:
                if name in positions and positions[name] not in found.values():
                    found[field] = positions[name]
                    break
        # In Weibo exports `ip` is a province. Anywhere else it is an address, never to be kept.
        weibo = "text" in found and fold(header[found["text"]]).startswith(("微博", "正文"))
        if weibo and "ip" in positions and "region" in self.names and "region" not in self.named:
            found["region"] = positions["ip"]
        return found

    def lack(self, header: Sequence[object]) -> str:
        """Say what `header` lacks and which flag supplies it; "" if it is complete."""
        for field, name in self.named.items():
            if name not in header and (not fold(name) or fold(name) not in map(fold, header)):
                return f"has no column {name!r}, which --column {field}={name} names"
        found = self.find(header)
        stand_ins = {"time": "date", "text": "title"}
        for field in self.required:
            if field not in found and stand_ins.get(field) not in found:
                return f"has no column for the {field}: name it with --column {field}=NAME"
        return ""


def listed(header: Sequence[object]) -> str:
    """Show a header in an error message."""
    names = [repr(str(cell)[:40]) for cell in header if cell not in ("", None)]
    return ", ".join(names[:60]) + (", ..." if len(names) > 60 else "")
