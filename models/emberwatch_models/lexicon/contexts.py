"""Rules that tell a people from its homonyms by the words around it (data/contexts/)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from emberwatch_models.lexicon.letters import spelled_every_way
from emberwatch_models.lexicon.places import SIGNS, Near, Place
from emberwatch_models.lexicon.sections import DATA, Line, read_sections

Test = Callable[[Place], bool]


class Rule(NamedTuple):
    """The first clause that holds decides."""

    words: list[str]
    clauses: list[tuple[Test, bool, bool]]  # a test, the outcome that counts, the verdict
    otherwise: bool
    before_particles: bool  # the matcher applies this, since it rejects most often
    source: str

    def accepts(self, place: Place) -> bool:
        for test, outcome, verdict in self.clauses:
            if test(place) == outcome:
                return verdict
        return self.otherwise


@dataclass
class Contexts:
    lists: dict[str, list[str]]
    rules: dict[str, Rule]


def read_contexts(language: str) -> Contexts:
    contexts = Contexts({}, {})
    for title, _, lines in read_sections(DATA / "contexts" / f"{language}.txt"):
        if title == "lists":
            for line in lines:
                items = _expanded(line, contexts)
                contexts.lists.setdefault(line.key, []).extend(items)
        else:
            contexts.rules[title] = _rule(lines, contexts, language)
    return contexts


def _expanded(line: Line, contexts: Contexts) -> list[str]:
    items = []
    for item in line._replace(value=line.value.removeprefix("not ").replace(" / ", ",/,")).items():
        items += contexts.lists[item[1:]] if item[0] == "@" else [item]
    return items


def _rule(lines: list[Line], contexts: Contexts, language: str) -> Rule:
    words: list[str] = []
    clauses = []
    otherwise, before_particles = True, False
    source = []
    for line in lines:
        items = _expanded(line, contexts)
        if line.key == "words":
            words += items
            continue
        outcome = not line.value.startswith("not ")
        source.append(f"{line.key} {outcome} {' '.join(items)}")
        if line.key == "only before particles":
            before_particles = line.value == "yes"
            continue
        if line.key == "otherwise":
            otherwise = line.value == "yes"
            continue
        verdict, _, condition = line.key.partition(" if")
        if verdict not in ("yes", "no"):
            raise line.error("a clause starts with 'yes if' or 'no if'")
        clauses.append((_test(condition.strip(), items, language), outcome, verdict == "yes"))
    return Rule(words, clauses, otherwise, before_particles, "\n".join(source))


def _test(condition: str, items: list[str], language: str) -> Test:
    if not condition:
        return SIGNS[items[0]]
    if language == "zh":
        return _character_test(condition, tuple(spelled_every_way(items)))
    if condition == "previous and next":
        cut = items.index("/")
        before, after = _Words(items[:cut]), _Words(items[cut + 1 :])
        return lambda place: before.hold(place.previous) and after.hold(place.next)
    listed = _Words(items)
    tests: dict[str, Test] = {
        "word": lambda place: listed.hold(place.text[place.start : place.end].lower()),
        "next": lambda place: listed.hold(place.next),
        "previous": lambda place: listed.hold(place.previous),
        "near": lambda place: listed.hold_any(place.near()),
    }
    return tests[condition]


def _character_test(condition: str, items: tuple[str, ...]) -> Test:
    """Chinese has no spaces, so a neighbour is whatever characters touch the word."""
    tests: dict[str, Test] = {
        "next": lambda place: place.text.startswith(items, place.end),
        "previous": lambda place: place.text.endswith(items, 0, place.start),
        "near": lambda place: any(map(place.around().__contains__, items)),
    }
    return tests[condition]


class _Words:
    """A list of words, `beginnings*` of 3 letters or more, and `*endings`. A dot is no word."""

    def __init__(self, items: list[str]) -> None:
        self._whole = {"" if item == "." else item for item in items if "*" not in item}
        self._ends = tuple(item[1:] for item in items if item[0] == "*")
        self._starts: dict[str, tuple[str, ...]] = {}  # by their first three letters
        for item in items:
            if item[-1] == "*":
                self._starts[item[:3]] = (*self._starts.get(item[:3], ()), item[:-1])
        self.hold = self._hold if self._starts or self._ends else self._whole.__contains__

    def _hold(self, word: str) -> bool:
        return (
            word in self._whole
            or word.startswith(self._starts.get(word[:3], ()))
            or word.endswith(self._ends)
        )

    def hold_any(self, near: Near) -> bool:
        words, openings = near
        if not self._whole.isdisjoint(words):
            return True
        return not self._starts.keys().isdisjoint(openings) and any(
            word.startswith(self._starts[opening])
            for word, opening in zip(words, openings, strict=True)
            if opening in self._starts
        )
