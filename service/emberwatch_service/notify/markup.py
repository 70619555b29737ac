"""How each chat spells bold, a link, and text that must stay text.

Whatever came from a post goes in a code span, the one place where every chat leaves mentions,
links and emphasis alone.
"""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

# Control characters, and those that turn the direction of the text around them.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PUNCTUATION = re.compile(r"[\\*_~\[\]|&]")
# Mattermost rewrites <!channel> and <a|b> even in code, where an entity would show as typed.
_ANGLES = str.maketrans("<>", "‹›")


@dataclass(frozen=True)
class Markup:
    limit: int
    """Of a whole message, in UTF-16 units."""
    in_text: Callable[[str], str]
    in_code: Callable[[str], str]
    in_url: Callable[[str], str]
    bold_form: str
    code_form: str
    link_form: str

    def text(self, words: str) -> str:
        return self.in_text(_tame(words))

    def bold(self, words: str) -> str:
        return self.bold_form.format(self.text(words))

    def code(self, words: str) -> str:
        return self.code_form.format(self.in_code(_tame(words)) or "…")

    def link(self, url: str, words: str) -> str:
        address = self.in_url(quote(url, safe=":/?#&=%+,;[]"))
        return self.link_form.format(url=address, words=self.text(words))


def _tame(words: str) -> str:
    """One line, with nothing to close a code span, and no mention for a bridge to pick up."""
    line = " ".join(_UNSEEN.sub(" ", words).split())
    return line.replace("`", "'").replace("@", "@\u200b")


def _entities(words: str) -> str:
    return html.escape(words, quote=False)


def _no_angles(words: str) -> str:
    return words.translate(_ANGLES)


def _backslashes(words: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _no_angles(words))


def _markdown(limit: int) -> Markup:
    return Markup(limit, _backslashes, _no_angles, str, "**{}**", "`{}`", "[{words}]({url})")


SLACK = Markup(3000, _entities, _entities, _entities, "*{}*", "`{}`", "<{url}|{words}>")
MATTERMOST = _markdown(4000)
DISCORD = _markdown(2000)
TELEGRAM = Markup(
    4096,
    _entities,
    _entities,
    _entities,
    "<b>{}</b>",
    "<code>{}</code>",
    '<a href="{url}">{words}</a>',
)
# Alertmanager's templates paste annotations into any of the chats above.
ANNOTATION = Markup(3000, _no_angles, _no_angles, str, "{}", "`{}`", "{words}: {url}")
