"""Cuts a post into the passages that the models read, with the groups' names masked.

Every neutral name becomes the same placeholder. So a verdict cannot depend on which group is
named, and a group added to the dictionary needs no retraining. A slur gets a placeholder of its
own and keeps its word, since slurs differ in strength.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emberwatch_models.lexicon import Mention

NAME, SLUR = "\ue000", "\ue001"
HAN_WIDTH = 3  # a Chinese character says about as much as three letters
# Each kind is calibrated apart: a short remark turns on word order, a long one more on its words.
KINDS = tuple(f"{script} {size}" for script in ("ru", "en", "zh") for size in ("short", "long"))

_SHORT = 140  # letters
_CONTEXT = 300  # characters read on each side of a name
_MAX_BETWEEN = 800  # characters between the first and last names of a passage
_MAX_NAMES = 24  # in a passage
_MAX_SLUR = 30  # characters of a slur that are kept
_MAX_PASSAGES = 128  # past these, a passage is read only if it names a new group

_PLACEHOLDER = re.compile(f"[{NAME}{SLUR}]")
_INVISIBLE = re.compile("[\x00-\x08\xad\u0301\u200b-\u200f\u2060\ufe0f\ufeff\ud800-\udfff]")
_MARKUP = re.compile(
    r"https?://[!-~]+|</?[a-z][ -;=?-~]{0,200}>|@[a-z0-9_]+|\[(?:id|club)\d+\||&[a-z]{2,6};"
    r"|[*_#\\\[\]]+"
)
_QUOTE = re.compile("[«»“”„「」『』]")
_STRETCHED = re.compile(r"(.)\1\1+")
_LINE_BREAK = re.compile(r" ?\n[ \n]*")
_SPACE = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_MIXED_SCRIPT = re.compile("(?<![aceopxyk])[aceopxyk]++(?=[а-я])|(?<=[а-я])[aceopxyk]+")
_TO_CYRILLIC = str.maketrans("aceopxyk", "асеорхук")
# "Black people" is one name and "Chinese people" a name and a noun: both must read the same.
_NAME_SUFFIX = re.compile(f"{NAME}(?: people\\b|人(?![们民口员才家]))")
_CYRILLIC = re.compile("[а-я]+")
_HAN = re.compile("[\u3400-\u9fff]+")


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a post, cleaned and masked.

    Its logits have a row for each of `mentions`, then one for the passage as a whole.
    """

    text: str
    mentions: tuple[int, ...]  # indices into the post's mentions
    marks: tuple[tuple[int, ...], ...]  # for each of them, which placeholders of `text` are its own

    @property
    def offsets(self) -> list[int]:
        """Where each placeholder stands in `text`."""
        return [found.start() for found in _PLACEHOLDER.finditer(self.text)]

    @property
    def kind(self) -> str:
        """One of `KINDS`. Scripts other than Chinese and Cyrillic count as "en"."""
        han = sum(map(len, _HAN.findall(self.text)))
        script = "zh" if 8 * han > len(self.text) else "ru" if _CYRILLIC.search(self.text) else "en"
        short = len(self.text) + (HAN_WIDTH - 1) * han <= _SHORT
        return f"{script} {'short' if short else 'long'}"


@dataclass(slots=True)
class _Name:
    start: int
    end: int
    slur: bool
    mentions: list[int]


def cut(text: str, mentions: Sequence[Mention]) -> list[Passage]:
    """Return at least one passage, and at least one for each mention."""
    text = _PLACEHOLDER.sub(" ", text)
    names = _names(mentions)
    if not names:
        return [Passage(clean(text[: 2 * _CONTEXT]), (), ())]
    passages: list[Passage] = []
    covered: set[int] = set()
    for first, last in _runs(names):
        named = {mention for name in names[first:last] for mention in name.mentions}
        if len(passages) < _MAX_PASSAGES or not named <= covered:
            passages.append(_passage(text, names, first, last))
            covered |= named
    return passages


def clean(text: str) -> str:
    """Fold case, disguise and markup away. Placeholders pass through untouched."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).lower()
    text = _MARKUP.sub(" ", text.replace("ё", "е").replace("’", "'"))
    text = _MIXED_SCRIPT.sub(lambda found: found[0].translate(_TO_CYRILLIC), text)
    text = _LINE_BREAK.sub("\n", _SPACE.sub(" ", _QUOTE.sub('"', text)))
    if _HAN.search(text):
        text = text.translate(_simplified())
    text = _NAME_SUFFIX.sub(NAME, text)
    return _STRETCHED.sub(_shorten, text).strip()


@cache
def _simplified() -> dict[int, str]:
    _, pairs = Path(__file__).with_name("simplified.txt").read_text("utf-8").split("\n", 1)
    return {ord(pair[0]): pair[1] for pair in pairs.split()}


def _shorten(run: re.Match[str]) -> str:
    return run[0] if run[1] in (NAME, SLUR) else run[0][:2]


def _names(mentions: Sequence[Mention]) -> list[_Name]:
    """List the spans in order. Those that overlap become one name that stands for each group."""
    names: list[_Name] = []
    spans = sorted((*span, i) for i, mention in enumerate(mentions) for span in mention.spans)
    for start, end, i in spans:
        if names and start < names[-1].end:
            names[-1].end = max(names[-1].end, end)
            names[-1].slur |= mentions[i].slur
            names[-1].mentions.append(i)
        else:
            names.append(_Name(start, end, mentions[i].slur, [i]))
    return names


def _runs(names: list[_Name]) -> list[tuple[int, int]]:
    """Group names that stand close. Only gaps are measured, so a name's length changes nothing."""
    runs = []
    first = between = 0
    for i in range(1, len(names)):
        gap = names[i].start - names[i - 1].end
        between += gap
        if gap > 1.5 * _CONTEXT or between > _MAX_BETWEEN or i - first == _MAX_NAMES:
            runs.append((first, i))
            first, between = i, 0
    return [*runs, (first, len(names))]


def _passage(text: str, names: list[_Name], first: int, last: int) -> Passage:
    # The context stops at a neighbouring passage's name, which would otherwise be read unmasked.
    start = max(names[first].start - _CONTEXT, names[first - 1].end if first else 0)
    end = min(names[last - 1].end + _CONTEXT, names[last].start if last < len(names) else len(text))
    pieces = []
    marks: dict[int, list[int]] = {}
    cursor = start
    for mark, name in enumerate(names[first:last]):
        pieces.append(text[cursor : name.start])
        pieces.append(f"{SLUR} {text[name.start : name.end][:_MAX_SLUR]}" if name.slur else NAME)
        cursor = name.end
        for mention in name.mentions:
            marks.setdefault(mention, []).append(mark)
    pieces.append(text[cursor:end])
    masked = clean("".join(pieces))
    return Passage(masked, tuple(marks), tuple(map(tuple, marks.values())))
