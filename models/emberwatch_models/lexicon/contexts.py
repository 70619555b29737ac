"""Rules that tell a people from its homonyms by the words around it (data/contexts/)."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from emberwatch_models.lexicon.sections import DATA, Line, read_sections

NEAR = 80  # characters on each side

_WORD = re.compile(r"\w+")
_NEXT = re.compile(r"[ \xa0*_]{0,4}(\w{1,30}|-(?=\w)|['’]s\b)")
_SENTENCE_GOES_ON = re.compile(r"[\w,] $")

# Whether a condition holds for text[start:end], given the sure mentions' spans in that text.
Test = Callable[[str, int, int, list[tuple[int, int]]], bool]


class Rule(NamedTuple):
    """The first clause that holds decides."""

    words: list[str]
    clauses: list[tuple[Test, bool]]
    otherwise: bool
    fingerprint: str

    def accepts(self, text: str, start: int, end: int, sure: list[tuple[int, int]]) -> bool:
        for holds, verdict in self.clauses:
            if holds(text, start, end, sure):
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
    for item in line.items():
        items += contexts.lists[item[1:]] if item[0] == "@" else [item]
    return items


def _rule(lines: list[Line], contexts: Contexts, language: str) -> Rule:
    words: list[str] = []
    clauses = []
    otherwise = True
    written = []
    for line in lines:
        items = _expanded(line, contexts)
        if line.key == "words":
            words += items
            continue
        written.append(f"{line.key}:{','.join(items)}")
        if line.key == "otherwise":
            otherwise = line.value == "yes"
            continue
        verdict, _, condition = line.key.partition(" if")
        if verdict not in ("yes", "no"):
            raise line.error("a clause starts with 'yes if' or 'no if'")
        clauses.append((_test(condition.strip(), items, language), verdict == "yes"))
    return Rule(words, clauses, otherwise, ";".join(written))


def _test(condition: str, items: list[str], language: str) -> Test:
    if not condition:
        return _SIGNS[items[0]]
    if language == "zh":
        return _character_test(condition, tuple(items))
    listed = _matcher(items)
    tests: dict[str, Test] = {
        "next": lambda text, _, end, __: listed(_plain(_next(text, end))),
        "previous": lambda text, start, _, __: listed(_plain(_previous(text, start))),
        "near": lambda text, start, end, _: any(
            map(listed, _WORD.findall(_plain(_around(text, start, end))))
        ),
    }
    return tests[condition]


def _character_test(condition: str, items: tuple[str, ...]) -> Test:
    """Chinese has no spaces, so a neighbour is whatever characters touch the word."""
    tests: dict[str, Test] = {
        "next": lambda text, _, end, __: text.startswith(items, end),
        "previous": lambda text, start, _, __: text.endswith(items, 0, start),
        "near": lambda text, start, end, _: any(map(_around(text, start, end).__contains__, items)),
    }
    return tests[condition]


def _matcher(items: list[str]) -> Callable[[str], bool]:
    whole = {"" if item == "." else item for item in items if "*" not in item}
    starts = tuple(item[:-1] for item in items if item.endswith("*"))
    ends = tuple(item[1:] for item in items if item.startswith("*"))
    return lambda word: word in whole or word.startswith(starts) or word.endswith(ends)


def _plain(word: str) -> str:
    return word.lower().replace("ё", "е")


def _next(text: str, end: int) -> str:
    """The next word, or "" if punctuation or the text's end comes first."""
    found = _NEXT.match(text, end)
    return found[1] if found else ""


def _previous(text: str, start: int) -> str:
    found = _NEXT.match(text[max(start - 34, 0) : start][::-1])
    return found[1][::-1] if found else ""


def _around(text: str, start: int, end: int) -> str:
    return f"{text[max(start - NEAR, 0) : start]} {text[end : end + NEAR]}"


def _capitalised(text: str, start: int, end: int, _: object) -> bool:
    return text[start:end].istitle() and bool(
        _SENTENCE_GOES_ON.match(text, max(start - 2, 0), start)
    )


def _in_a_name(text: str, start: int, end: int, _: object) -> bool:
    return text[start:end].istitle() and (
        _next(text, end).istitle() or _previous(text, start).istitle()
    )


def _listed(_: str, start: int, end: int, sure: list[tuple[int, int]]) -> bool:
    return any(0 < start - last <= 5 or 0 < first - end <= 5 for first, last in sure)


_SIGNS: dict[str, Test] = {
    "capitalised": _capitalised,
    "lower case": lambda text, start, _, __: text[start].islower(),
    "in a name": _in_a_name,
    "quoted": lambda text, start, _, __: text.endswith(("«", '"', "“", "《"), 0, start),
    "beside a group": _listed,
    "with a group": lambda _, __, ___, sure: bool(sure),
}
