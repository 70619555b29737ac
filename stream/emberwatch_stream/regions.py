"""One id for a region, however it is spelled. The names are in `regions.tsv`."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

LONGEST_ID = 64

_LANGUAGES = ("en", "ru", "zh")
_WORD = re.compile(r"[^\W_]+")
_APOSTROPHES = str.maketrans("", "", "'’ʼ`")
_WEIBO_PREFIX = re.compile(r"^(?:发布于|来自|ip\s*属地)")
_CHINESE_KIND = re.compile(r"(?<=..)(?:特别行政区|(?:维吾尔|壮族|回族)?自治区|共和国|省|市)$")
_LATIN = str.maketrans(
    dict(zip("абвгдезиклмнопрстуфыэ", "abvgdeziklmnoprstufye", strict=True))
    | {"ж": "zh", "х": "kh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ъ": "", "ь": ""}
)
# Words that say what kind of place it is. "Oblast" stays: Moscow is not Moscow Oblast.
_KINDS = {"obl": "oblast", "region": "oblast", "kray": "krai", "territory": "krai"}
_KINDS |= dict.fromkeys(("g", "gor", "gorod", "city", "of", "the", "province", "provintsiya"), "")
_KINDS |= dict.fromkeys(("resp", "respublika", "republic", "ao", "okrug", "avtonomnyi"), "")
_KINDS |= dict.fromkeys(("avtonomnaya", "autonomous", "sar", "municipality"), "")
_NOWHERE = frozenset(
    {"", "nan", "none", "null", "n-a", "unknown", "не-определено", "не-определен", "не-указан"}
    | {"не-указано", "неизвестно", "нет-данных", "其他", "未知"}
)


def region_id(spelling: str) -> str:
    """The id of a region: "moscow" for «г. Москва», "Moscow" and 莫斯科.

    A name that is not listed is kept, in lower case with hyphens between its words.
    """
    return _region_id(spelling[:200])


def region_name(region: str, language: str = "en") -> str:
    """What to call a region in "en", "ru" or "zh"."""
    names = regions().get(region)
    return names.get(language, names["en"]) if names else region


@cache
def regions() -> Mapping[str, Mapping[str, str]]:
    """Every listed region's name in each language, by id."""
    return {row[0]: dict(zip(_LANGUAGES, row[1:4], strict=True)) for row in _rows()}


@lru_cache(maxsize=20_000)
def _region_id(spelling: str) -> str:
    ids = _ids()
    slug = _slug(spelling)
    if slug in _NOWHERE:
        return ""
    if known := ids.get(_key(slug)):
        return known
    # "Россия, Татарстан", "Kazan, Russia" and "广东 深圳" mean the listed part that is no country.
    parts = re.split(r"[,;/()]|(?<=[\u4e00-\u9fff])\s", spelling)
    found = [ids.get(_key(_slug(part))) for part in parts if part.strip()]
    places = [region for region in found if region and region not in _countries()]
    # With an unknown part it may be a namesake: Moscow, Idaho.
    if places and (all(found) or not spelling.isascii()):
        return places[0]
    return slug


def _slug(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", spelling).casefold())
    words = _WORD.findall(text.translate(_APOSTROPHES).replace("ё", "е"))
    return unicodedata.normalize("NFC", "-".join(words))[:LONGEST_ID].strip("-")


def _key(slug: str) -> str:
    """What spellings of one name have in common, in Latin letters if they are Cyrillic."""
    text = _CHINESE_KIND.sub("", _WEIBO_PREFIX.sub("", slug))
    letters = unicodedata.normalize("NFD", text)
    latin = "".join(c for c in letters if not unicodedata.combining(c)).translate(_LATIN)
    words = latin.replace("autonomous-region", "").split("-")
    # Systems of transliteration differ mostly over й, ы and ю.
    return re.sub("[ijy]+", "i", "".join(_KINDS.get(word, word) for word in words))


@cache
def _rows() -> list[list[str]]:
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


@cache
def _ids() -> Mapping[str, str]:
    return {_key(_slug(name)): row[0] for row in _rows() for name in _spellings(row)}


@cache
def _countries() -> frozenset[str]:
    return frozenset(row[0] for row in _rows() if row[4] == "country")


def _spellings(row: list[str]) -> list[str]:
    return [*row[:4], *(name for others in row[5:] for name in others.split("|"))]
