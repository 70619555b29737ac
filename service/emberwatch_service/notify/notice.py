"""What a message says, before any receiver's format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from emberwatch_models.lexicon import Group
from emberwatch_service.notify.markup import Markup
from emberwatch_service.notify.phrases import PHRASES
from emberwatch_service.notify.routes import Language
from emberwatch_stream.alerts import Quote
from emberwatch_stream.regions import region_name
from emberwatch_stream.store.outbox import Message

QUOTES = 5
_LISTED = 5
_LONGEST_URL = 200


@dataclass(frozen=True)
class Notice:
    message: Message
    quotes: Sequence[Quote]
    groups: Mapping[str, Group]
    console_url: str
    language: Language
    links_only: bool
    test: bool = False

    @property
    def link(self) -> str:
        page = "" if self.test else f"alerts/{quote(self.message.alert.id, safe='')}"
        return f"{self.console_url.rstrip('/')}/{page}"

    @property
    def words(self) -> list[str]:
        """A topic's words are the posts' own, so they are withheld with the texts."""
        return [] if self.links_only else self.message.alert.case.words

    @property
    def title(self) -> str:
        say, alert, event = PHRASES[self.language], self.message.alert, self.message.event
        title = say[alert.kind]
        if target := alert.group_id or next(iter(alert.case.groups), None):
            title += f": {self.name(target)}"
        title += f" ({say[alert.severity]})"
        preface = "test" if self.test else event
        return f"{say[preface]}. {title}" if preface in say else title

    def name(self, group: str) -> str:
        names = self.groups[group].names if group in self.groups else {}
        return names.get(self.language) or names.get("en") or group

    def paragraphs(self, markup: Markup) -> list[str]:
        """The message, with the longest quotations that fit. Markup is never cut."""
        closing = markup.link(self.link, PHRASES[self.language]["open"])
        quotes = [] if self.message.event == "resolved" else self.quotes[:QUOTES]
        drafts = [(quotes, room) for room in (400, 300, 220, 160, 120, 80)]
        drafts += [(quotes[:count], 60) for count in range(len(quotes), -1, -1)]
        for shown, room in drafts:
            head = "\n".join([markup.bold(_cut(self.title, 200)), *self._facts(markup, room // 5)])
            posts = [self._post(markup, n, post, room) for n, post in enumerate(shown, 1)]
            paragraphs = [head, *filter(None, posts), closing]
            if len("\n\n".join(paragraphs).encode("utf-16-le")) // 2 <= markup.limit:
                break
        return paragraphs

    def _facts(self, markup: Markup, room: int) -> list[str]:
        say, alert, case = PHRASES[self.language], self.message.alert, self.message.alert.case
        expected = f"{alert.expected:.0f}" if alert.expected >= 10 else f"{alert.expected:.1f}"
        counts = say["counts"].format(
            since=_moment(alert.started_at),
            observed=alert.observed,
            expected="≈0" if expected == "0.0" else expected,
        )
        lines = [counts]
        if alert.resolved_at is not None:
            lines.append(say["ended"].format(time=_moment(alert.resolved_at)))
        if alert.kind == "silence":
            return lines
        lines.append(say[case.voices].format(authors=case.authors))
        if case.calls_to_violence:
            lines.append(say["violence"].format(count=case.calls_to_violence))

        def busiest(counted: Mapping[str, int]) -> list[str]:
            names = sorted(filter(None, counted), key=lambda name: -counted[name])[:_LISTED]
            return [f"{markup.code(_cut(name, room))} ({counted[name]})" for name in names]

        lists = {
            "groups": [markup.text(_cut(self.name(g), 40)) for g in case.groups[1 : 1 + _LISTED]],
            "regions": busiest({region_name(r, self.language): n for r, n in case.regions.items()}),
            "sources": busiest(case.sources),
            "words": [markup.code(_cut(word, room)) for word in self.words[:8]],
        }
        return lines + [
            f"{say[what]}: {', '.join(items)}" for what, items in lists.items() if items
        ]

    def _post(self, markup: Markup, number: int, post: Quote, room: int) -> str:
        parts = [] if self.links_only else [markup.code(excerpt(post, room))]
        url = post.url or ""
        if url.startswith(("https://", "http://")) and len(url) <= _LONGEST_URL:
            parts.append(markup.link(url, PHRASES[self.language]["post"].format(number=number)))
        return " ".join(parts)


def excerpt(post: Quote, room: int) -> str:
    """The part of a long post around its first mention."""
    mention = post.spans[0][0] if post.spans else 0
    start = max(0, min(mention - room // 3, len(post.text) - room))
    return _cut("…" + post.text[start + 1 :] if start else post.text, room)


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 1] + "…"


def _moment(time: int) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
