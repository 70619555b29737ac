"""The dictionary's public face."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

from xxhash import xxh3_64_hexdigest

from emberwatch_models.lexicon.contexts import read_contexts
from emberwatch_models.lexicon.entries import entries, spellings
from emberwatch_models.lexicon.groups import Word, read_groups
from emberwatch_models.lexicon.places import Place
from emberwatch_models.lexicon.records import LANGUAGES, Group, Mention, Scan
from emberwatch_models.lexicon.scanner import Scanner
from emberwatch_models.lexicon.sections import DATA

Kind = Literal["people", "adjective", "country"]

# A word with several roles takes the last of them.
_KINDS: dict[str, Kind] = {
    "adjective": "adjective",
    "slur adjective": "adjective",
    "country": "country",
    "people": "people",
    "slur": "people",
}
# How many of a text's sure mentions a doubtful word is compared with, to stay linear.
_COMPANY = 40


class Lexicon:
    """Finds the groups that texts name. It never changes, so threads may share it."""

    def __init__(self, groups: Mapping[str, Group], words: list[Word]) -> None:
        self.groups = groups
        self._words = words
        contexts = {language: read_contexts(language) for language in LANGUAGES}
        self._entries = {lang: entries(words, contexts[lang], lang) for lang in LANGUAGES}
        self._scanner = Scanner(self._entries, contexts)

    @classmethod
    def load(cls, extra: Sequence[Path] = ()) -> "Lexicon":
        """The shipped dictionary, then the user's files in order; a later word wins."""
        return cls(*read_groups([*sorted((DATA / "groups").glob("*.txt")), *map(Path, extra)]))

    @cached_property
    def version(self) -> str:
        """A hash of the words, parents and context rules. Display names do not count."""
        paths = [DATA / "letters.txt", *sorted((DATA / "contexts").glob("*.txt"))]
        rules = [path.read_text("utf-8") for path in paths]
        parents = [(group.id, group.parents) for group in self.groups.values()]
        return _digest(repr((self._words, parents, rules)))

    def scan(self, texts: Sequence[str]) -> Scan:
        languages, hits = self._scanner.find(texts)
        known = self._scanner.entries
        mentions: dict[int, tuple[Mention, ...]] = {}
        for index, found in groupby(hits, itemgetter(0)):
            first, *others = found
            if others:
                if named := self._mentions(texts[index], [first, *others]):
                    mentions[index] = named
                continue
            # One hit is the usual case, so it has a short way.
            _, start, end, number, before_person = first
            group, slur, _, _, rule = known[number]
            if not rule or before_person or rule.accepts(Place(texts[index], start, end, [])):
                mentions[index] = (Mention(group, ((start, end),), slur),)
        return Scan(languages, mentions)

    def _mentions(self, text: str, hits: list[list[int]]) -> tuple[Mention, ...]:
        known = self._scanner.entries
        kept = [hit for hit in hits if hit[4] or not known[hit[3]].rule]
        doubtful = [(hit, rule) for hit in hits if not hit[4] and (rule := known[hit[3]].rule)]
        # A word that passes may vouch for its neighbour: "Chinese and Japanese are welcome".
        for _ in range(2):
            sure = [(hit[1], hit[2]) for hit in kept[:_COMPANY]]
            failed = []
            for hit, rule in doubtful:
                if rule.accepts(Place(text, hit[1], hit[2], sure)):
                    kept.append(hit)
                else:
                    failed.append((hit, rule))
            if len(failed) == len(doubtful):
                break
            doubtful = failed

        spans: dict[str, list[tuple[int, int]]] = {}
        slurred = set()
        for _, start, end, number, _ in sorted(kept):
            entry = known[number]
            spans.setdefault(entry.group, []).append((start, end))
            if entry.slur:
                slurred.add(entry.group)
        return tuple([Mention(group, tuple(at), group in slurred) for group, at in spans.items()])

    def lookup(self, word: str) -> str | None:
        """The group that a word, a phrase or an id names, taking a homonym as a people."""
        word = word.strip()
        if word in self.groups:
            return word
        for _, start, end, number, before_person in self._scanner.find([word])[1]:
            rest = word[end:].strip(" .,!?\"'»”们們")
            if not word[:start].strip("#\"'«“") and (before_person or not rest or rest == "people"):
                return self._scanner.entries[number].group
        return None

    def slurs_among(self, words: Sequence[str]) -> set[str]:
        """Those of these single words that can be slurs."""
        if not words:
            return set()
        # An adjective only counts before a word for people, and a homonym beside another group.
        settings = ("{}", "{} мужик", "{} people", "армяне и {}", "Arabs and {}s", "阿拉伯人和{}")
        found = self.scan([text.format(word) for word in words for text in settings]).mentions
        return {words[i // len(settings)] for i, got in found.items() if any(m.slur for m in got)}

    def ancestors(self, group: str) -> tuple[str, ...]:
        """Parents, then theirs, and so on. None for a group that is no longer listed."""
        found = list(self.groups[group].parents) if group in self.groups else []
        for parent in found:
            found += [above for above in self.groups[parent].parents if above not in found]
        return tuple(found)

    def fingerprints(self) -> dict[str, str]:
        """For each group, a hash of the forms that count toward it, its children's included."""
        own: dict[str, list[str]] = {group: [] for group in self.groups}
        for language, found in self._entries.items():
            for form, (group, slur, noun, adjective, rule) in found.items():
                if group:
                    context = rule.source if rule else ""
                    own[group].append(f"{language} {form} {slur} {noun} {adjective} {context}")
        parts: dict[str, list[str]] = {group: [] for group in self.groups}
        for group, lines in own.items():
            if lines:
                digest = _digest("\n".join(sorted(lines)))
                for counted in (group, *self.ancestors(group)):
                    parts[counted].append(digest)
        return {group: _digest(" ".join(sorted(digests))) for group, digests in parts.items()}

    def forms(self, language: str) -> list[str]:
        """Every form that can name a group, in lower case."""
        return [form for form, entry in self._entries[language].items() if entry.group]

    def related_words(self) -> Mapping[str, tuple[str, Kind]]:
        """The wider list for topic studies: lower-case lemma -> (group, kind)."""
        related: dict[str, tuple[str, Kind]] = {}
        for role, kind in _KINDS.items():
            for word in self._words:
                if word.role == role and (kind == "country" or self._is_on(word)):
                    related[word.text.strip('"')] = (word.group, kind)
        return related

    def ethnonyms(self, language: str) -> dict[str, str]:
        """For swap tests: group -> its neutral name in the plural, if no context is needed."""
        names = {id_: group.names[language] for id_, group in self.groups.items()}
        if language == "ru":
            names = {id_: name.lower() for id_, name in names.items()}
        found = self.scan(list(names.values())).mentions
        return {
            id_: name
            for index, (id_, name) in enumerate(names.items())
            if found.get(index) == (Mention(id_, ((0, len(name)),), False),)
        }

    def _is_on(self, word: Word) -> bool:
        form = spellings([f'"{word.text}"'], word.language)[0][0]
        return self._entries[word.language][form].group == word.group


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())[:12]
