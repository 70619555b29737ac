"""What a context rule can see around a doubtful word."""

import re
from collections.abc import Callable
from operator import itemgetter

NEAR = 60  # characters on each side

_WORD = re.compile(r"\w+")
_SPACED = re.sub(r"\W", " ", "".join(map(chr, range(128))))
# A word, a hyphen that joins one on, or a possessive; nothing if punctuation comes first.
_NEXT = re.compile(r"[ \xa0*_]{0,4}(\w{1,30}|-(?=\w)|['’]s\b|)")
_PREVIOUS = re.compile(r"[ \xa0*_#-]{0,4}(\w{0,30})")  # on reversed text
_MID_SENTENCE = re.compile(r"[\w,] $")
_INITIAL = re.compile(r"\b[A-ZА-Я]\. ?$")
_ABBREVIATED = re.compile(r"\. ?[a-zа-я]")

_opening = itemgetter(slice(3))

Near = tuple[list[str], list[str]]  # words, and the first three letters of each


class Place:
    """text[start:end], with the spans of the text's mentions that are not in doubt."""

    __slots__ = ("_near", "_written", "end", "next", "previous", "start", "sure", "text")

    def __init__(self, text: str, start: int, end: int, sure: list[tuple[int, int]]) -> None:
        self.text, self.start, self.end, self.sure = text, start, end, sure
        after = _NEXT.match(text, end)
        before = _PREVIOUS.match(text[start - 34 if start > 34 else 0 : start][::-1])
        assert before and after  # both patterns can match nothing
        self._written = (before[1][::-1], after[1])
        self.previous = self._written[0].lower().replace("ё", "е")
        self.next = self._written[1].lower().replace("ё", "е")
        self._near: Near | None = None

    def around(self) -> str:
        before = self.text[max(self.start - NEAR, 0) : self.start]
        return f"{before} {self.text[self.end : self.end + NEAR]}"

    def near(self) -> Near:
        if self._near is None:
            text = self.around().lower().replace("ё", "е")
            # Splitting is several times faster than the pattern, but only in ASCII.
            words = text.translate(_SPACED).split() if text.isascii() else _WORD.findall(text)
            self._near = words, list(map(_opening, words))
        return self._near

    def capitalised(self) -> bool:
        """In the middle of a sentence, where a capital means something."""
        return self._is_title() and self._follows(_MID_SENTENCE)

    def in_a_name(self) -> bool:
        """Capitalised, and so is a neighbour: "Antonio Negro", «А. Чехов»."""
        if not self._is_title():
            return False
        return self._follows(_INITIAL) or any(
            len(word) > 3 and word.istitle() for word in self._written
        )

    def quoted(self) -> bool:
        return self.text.endswith(("«", '"', "“", "《"), 0, self.start)

    def beside_a_group(self) -> bool:
        """With no more than a comma or an "and" between."""
        return any(
            0 < self.start - end <= 5 or 0 < start - self.end <= 5 for start, end in self.sure
        )

    def _is_title(self) -> bool:
        return self.text[self.start : self.end].istitle()

    def _follows(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.text, max(self.start - 3, 0), self.start) is not None


SIGNS: dict[str, Callable[[Place], bool]] = {
    "capitalised": Place.capitalised,
    "capitalised alone": lambda place: not place.sure and place.capitalised(),
    "lower case": lambda place: place.text[place.start].islower(),
    "in a name": Place.in_a_name,
    "quoted": Place.quoted,
    "quoted name": lambda place: place.quoted() and place.text[place.start].isupper(),
    "abbreviated": lambda place: _ABBREVIATED.match(place.text, place.end) is not None,
    "beside a group": Place.beside_a_group,
    "with a group": lambda place: bool(place.sure),
}
