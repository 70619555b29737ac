"""Cuts a post into its content words. The script of each word picks its language."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from emberwatch_models.text.languages import chinese_words, lemma

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
# Longer runs of letters are keyboard mashing or encoded data.
_LONGEST_WORD = 40
_CACHED_CHUNKS = 100_000
# Normalising a run of accents takes quadratic time, so a long chunk goes in pieces.
_PIECE = 500

# Repeats are bounded, or anchored by a look-behind, so that a long chunk costs linear time.
_NOISE = re.compile(
    r"""
      (?:https?://|(?<![a-z])www\.)[^\s)\]>"%(han)s，。]*
    | (?<![a-z0-9.-])[a-z0-9.-]+\.(?:[a-z]{2,6}/[!-(*-~]*|(?:com|org|ru|cn)(?![a-z]))
    | (?<![a-z0-9._+-])[a-z0-9._+-]+@[a-z0-9-]+\.[a-z.]+
    | @[\w-]+(?:\.[a-z0-9]+)*
    | (?<![a-z0-9])/?u/[\w-]+
    | \[(?:id|club|public)\d+\|(?:[^\]]{0,40}\]|\w*) # a VK reply opens with the other user's name
    | \[[%(han)s]{1,4}\]                        # Weibo writes emoji as [允悲]
    | (?<![a-z])[a-z]*n['’]t\b | ['’](?:s|re|ve|ll|d|m)\b
    """.replace("%(han)s", _HAN),
    re.VERBOSE,
)
_TAG = re.compile(r"(?:<|&lt;)/?[a-z]{1,10}(?: +[a-z-]+=[^<>]{1,300}?)? ?/?(?:>|&gt;)", re.I)
# Bounded, since `html.unescape` fails on a number of thousands of digits.
_ENTITY = re.compile(r"&#?\w{1,32};?")
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")
_TOKEN = re.compile(f"([{_HAN}]+)|([^\\W_{_HAN}]+)")
# Most chunks are one ordinary word, perhaps with punctuation, and need no cleaning.
_PLAIN = re.compile('["«(]*+(?!(?i:www))([a-zA-Zа-яА-ЯёЁ]++)[.,!?:;"»()…]*+')
_HASHTAG_HUMP = re.compile("(?<=[a-zа-яё])(?=[A-ZА-ЯЁ][a-zа-яё])")


def words(text: str) -> list[str]:
    """The content words of a text, in order: lower-case lemmas, or segments for Chinese.

    Stop words, numbers, links, handles and HTML are left out. Safe to call from several threads.

    >>> words("RT @user: Volunteers were rebuilding the bridges https://t.co/x")
    ['volunteer', 'rebuild', 'bridge']
    """
    if "<" in text or "&lt;" in text:
        text = _TAG.sub(" ", text)
    return list(chain.from_iterable(map(_chunks.__getitem__, text.split())))


class _Chunks(dict[str, tuple[str, ...]]):
    """The words of each whitespace-free chunk. A hit runs no Python code at all."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        if chunk.isdecimal():
            return ()
        plain = _PLAIN.fullmatch(chunk)
        found = _word(plain[1].lower()) if plain else tuple(_read(chunk))
        # Links and Chinese sentences rarely come twice, and would push out the words that do.
        if len(chunk) <= 24 and len(found) <= 2 and "/" not in chunk:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = found
        return found


_chunks = _Chunks()


def _read(chunk: str) -> Iterator[str]:
    if "&" in chunk:
        chunk = _ENTITY.sub(lambda found: html.unescape(found[0]), chunk)
    pieces = (chunk[at : at + _PIECE] for at in range(0, len(chunk), _PIECE))
    chunk = _INVISIBLE.sub("", "".join([unicodedata.normalize("NFKC", one) for one in pieces]))
    if chunk.startswith("#"):
        chunk = _HASHTAG_HUMP.sub(" ", chunk)
    for han, other in _TOKEN.findall(_NOISE.sub(" ", chunk.lower())):
        yield from chinese_words(han) if han else _word(other)


def _word(token: str) -> tuple[str, ...]:
    if not 2 <= len(token) <= _LONGEST_WORD or token.isnumeric():
        return ()
    found = lemma(token)
    return (found,) if found else ()
