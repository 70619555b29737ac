"""What the dictionary hands to its callers."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import Struct

LANGUAGES = ("ru", "en", "zh")


@dataclass(frozen=True, slots=True)
class Group:
    """A people, or a wider name that peoples roll up to. `names` has every language."""

    id: str
    names: Mapping[str, str]
    parents: tuple[str, ...]


# A Struct, because making these is most of what Python does in a scan.
class Mention(Struct, frozen=True, gc=False):
    """Every place where one text names one group. Spans are half-open, in code points."""

    group: str
    spans: tuple[tuple[int, int], ...]
    slur: bool


@dataclass(frozen=True, slots=True)
class Scan:
    """A language for each text ("und" if none of ours), and mentions by the text's index."""

    languages: list[str]
    mentions: dict[int, tuple[Mention, ...]]
