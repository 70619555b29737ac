"""Makes a `Post` of loose values: every reader ends here."""

import re
import unicodedata
from functools import lru_cache

import xxhash

from emberwatch_stream.posts import Deletion, Post, Rejected, post_key
from emberwatch_stream.readers import limits
from emberwatch_stream.regions import region_id

TOO_LARGE = f"too large: the record is over {limits.RECORD_BYTES // limits.MIB} MiB"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9_-]*)?")
_LANGUAGE_NAMES = {
    "ru": ("rus", "russian", "русский", "俄语"),
    "en": ("eng", "english", "английский", "英语"),
    "zh": ("zho", "chi", "cmn", "chinese", "китайский", "中文", "汉语"),
    # X and ISO 639 spell "no language" in several ways.
    "": ("und", "zxx", "mis", "mul", "art", "qam", "qct", "qht", "qme", "qst", "nan"),
}
_LANGUAGES = {name: tag for tag, names in _LANGUAGE_NAMES.items() for name in names}
_EXCERPT_CHARS = 80


class Unreadable(Exception):
    """One record cannot be read. The message is the reason shown to the user."""


def make_post(
    scope: str,
    post_id: object,
    text: object,
    time: int,
    *,
    source: object = "",
    author: object = "",
    region: object = "",
    lang: object = "",
    url: object = "",
    edited: int = 0,
) -> Post:
    """Clean each field. `scope` is the source or platform in which the id is unique."""
    body = post_text(text)
    source = label(source) if source else ""
    author = name(author) if author is not None else ""
    region = label(region) if region else ""
    url = link(url) if url else ""
    known_id = name(post_id, limits.ID_CHARS) or _derived_id(
        body, time, source, author, region, url
    )
    return Post(
        post_key(scope, known_id),
        known_id,
        body,
        time,
        source,
        author,
        region_id(region) if region else "",
        language(label(lang)) if lang else "",
        url,
        edited,
    )


def make_deletion(scope: str, post_id: object) -> Deletion:
    known_id = name(post_id, limits.ID_CHARS)
    if not known_id:
        raise Unreadable("a deletion without an id")
    return Deletion(post_key(scope, known_id))


def reject(place: str, reason: str, text: object = "", own_id: object = None) -> Rejected:
    """Set a record aside. What is said of it is stored, so it must show nothing of the author."""
    excerpt = text[:_EXCERPT_CHARS] if isinstance(text, str) else ""
    known = storable(str(own_id)[: limits.ID_CHARS]) if type(own_id) in (str, int) else None
    return Rejected(storable(place), storable(reason), storable(excerpt), known)


def post_text(value: object) -> str:
    if value is None:
        raise Unreadable("no text")
    if not isinstance(value, str):
        raise Unreadable("the text is not a string")
    if len(value) > limits.TEXT_CHARS:
        raise Unreadable(f"too large: the text is over {limits.TEXT_CHARS:,} characters")
    return storable(value)


def storable(text: str) -> str:
    """Drop NUL and lone surrogates, which databases refuse."""
    return _UNSTORABLE.sub("", text) if "\0" in text or has_surrogates(text) else text


def has_surrogates(text: str) -> bool:
    try:
        text.encode()  # Several times faster than searching for them.
    except UnicodeEncodeError:
        return True
    return False


def name(value: object, longest: int = limits.NAME_CHARS) -> str:
    """A short field. One that is too long ends in a hash, so that distinct values stay so."""
    if isinstance(value, str):
        text = (value if value.isprintable() else storable(value)).strip()
    elif isinstance(value, float):
        text = f"{value:.0f}" if value.is_integer() else "" if value != value else str(value)
    else:
        text = str(value) if type(value) is int else ""
    if len(text) > longest:
        return f"{text[: longest - 17]}~{xxhash.xxh3_64_hexdigest(text.encode())}"
    return text


def label(value: object) -> str:
    """A short field that posts are counted by, and so must have one spelling."""
    if isinstance(value, str):
        return short_label(value[:1000])  # Normalising can take quadratic time.
    return name(value)


@lru_cache(maxsize=20_000)
def short_label(value: str) -> str:
    return name(unicodedata.normalize("NFC", " ".join(storable(value).split())))


@lru_cache(maxsize=1000)
def language(value: str) -> str:
    """The lower-case primary tag, or "" if `value` names no language."""
    folded = value.strip().lower()
    if match := _LANGUAGE_TAG.fullmatch(folded):
        return _LANGUAGES.get(match[1], match[1])
    return _LANGUAGES.get(folded, "")


def link(value: object) -> str:
    """Keep only what is safe as the target of a link."""
    if not isinstance(value, str):
        return ""
    url = value.strip()
    safe = url[:8].lower().startswith(("https://", "http://")) and url.isprintable()
    return url if safe and len(url) <= limits.URL_CHARS else ""


def _derived_id(text: str, time: int, *others: str) -> str:
    # Rows are one post only if nothing tells them apart: a slogan that many accounts post in
    # the same second is many posts. Line ends change when a file is saved again, so they
    # do not count.
    words = text.strip().replace("\r\n", "\n").replace("\r", "\n")
    return xxhash.xxh3_64_hexdigest("\0".join((words, str(time), *others)).encode())
