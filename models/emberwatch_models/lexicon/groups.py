"""Reads group files, the shipped ones and the user's alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from emberwatch_models.errors import UserError
from emberwatch_models.lexicon.records import LANGUAGES, Group
from emberwatch_models.lexicon.sections import DATA, Line, read_sections

ROLES = ("people", "slur", "adjective", "slur adjective", "country", "off")
LONGEST_WORD = 60

_ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_SPELLING = {
    "ru": (re.compile(r"[а-яё]{3,}|[а-яё]+([ -][а-яё]+){1,3}"), "3 or more Russian letters"),
    "en": (re.compile(r"[a-zà-ž][a-zà-ž0-9' -]+[a-zà-ž0-9]"), "3 or more Latin letters"),
    "zh": (re.compile(r"[㐀-鿿]{2,}"), "2 or more Chinese characters"),
}
_QUOTES = str.maketrans("«»“”„’", '"""""\'')


class Word(NamedTuple):
    text: str  # lower case; in quotes if it is not to be inflected
    language: str
    role: str
    group: str
    shipped: bool


@dataclass
class _Draft:
    header: Line
    has_words: bool = False
    names: dict[str, str] = field(default_factory=dict)
    parents: dict[str, Line] = field(default_factory=dict)


def read_groups(paths: Iterable[Path]) -> tuple[dict[str, Group], list[Word]]:
    """Groups by id, and words in the order written. A repeated [id] adds to that group."""
    drafts: dict[str, _Draft] = {}
    words: list[Word] = []
    for path in paths:
        shipped = path.is_relative_to(DATA)
        for title, header, lines in read_sections(path):
            if not _ID.fullmatch(title) or len(title) > LONGEST_WORD:
                raise header.error(
                    f"{title!r} is not a group id: use lower-case Latin letters and hyphens, "
                    "as in [crimean-tatars]"
                )
            draft = drafts.setdefault(title, _Draft(header))
            for line in lines:
                words += _read_line(line, title, draft, shipped)
    _check_links(drafts)
    return {id_: _group(id_, draft) for id_, draft in sorted(drafts.items())}, words


def _read_line(line: Line, group: str, draft: _Draft, shipped: bool) -> list[Word]:
    if line.key in ("parents", "parent"):
        draft.parents.update(dict.fromkeys(line.items(), line))
        return []
    language, _, role = line.key.partition(" ")
    role = role or "people"
    if language not in LANGUAGES or role not in (*ROLES, "name"):
        raise line.error(
            f"unknown key {line.key!r}: use 'parents', or a language ({', '.join(LANGUAGES)}) "
            f"alone or followed by one of: name, {', '.join(ROLES[1:])}"
        )
    if role == "name":
        draft.names[language] = line.value
        return []
    words = [
        Word(_checked(item, language, line), language, role, group, shipped)
        for item in line.items()
    ]
    draft.has_words |= bool(words) and role not in ("off", "country")
    return words


def _checked(item: str, language: str, line: Line) -> str:
    word = " ".join(item.lower().translate(_QUOTES).split())
    pattern, wanted = _SPELLING[language]
    if len(word) > LONGEST_WORD or not pattern.fullmatch(word.strip('"')):
        raise line.error(
            f"{item[:LONGEST_WORD]!r} cannot be a word of '{language}': write {wanted} "
            f"({LONGEST_WORD} at most), and put commas between words"
        )
    return word


def _check_links(drafts: dict[str, _Draft]) -> None:
    for draft in drafts.values():
        for parent, line in draft.parents.items():
            if parent not in drafts:
                raise line.error(f"there is no group {parent!r}; {_hint(parent, drafts)}")
    parents = {parent for draft in drafts.values() for parent in draft.parents}
    for id_, draft in drafts.items():
        if not draft.has_words and id_ not in parents:  # most likely a misspelt id
            raise draft.header.error(f"the new group {id_!r} has no words; {_hint(id_, drafts)}")
    try:
        TopologicalSorter({id_: draft.parents for id_, draft in drafts.items()}).prepare()
    except CycleError as error:
        circle = " > ".join(error.args[1])
        raise UserError(f"a group cannot be its own parent: remove a link of {circle}") from error


def _hint(id_: str, drafts: dict[str, _Draft]) -> str:
    close = get_close_matches(id_, drafts.keys() - {id_}, 1)
    return f"did you mean {close[0]!r}?" if close else "`emberwatch groups` lists the groups"


def _group(id_: str, draft: _Draft) -> Group:
    fallback = draft.names.get("en") or id_.replace("-", " ").title()
    names = {language: draft.names.get(language) or fallback for language in LANGUAGES}
    return Group(id_, names, tuple(draft.parents))
