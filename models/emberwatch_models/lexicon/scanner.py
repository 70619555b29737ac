"""The compiled dictionary: from a batch of texts to the forms in it."""

from collections.abc import Mapping, Sequence

import numpy as np

from emberwatch_models.lexicon import matcher
from emberwatch_models.lexicon.contexts import Contexts
from emberwatch_models.lexicon.entries import Entry, spellings
from emberwatch_models.lexicon.languages import languages
from emberwatch_models.lexicon.letters import code_points, letters
from emberwatch_models.lexicon.records import LANGUAGES
from emberwatch_models.lexicon.sieve import build_sieve, sift
from emberwatch_models.lexicon.trie import build_trie


class Scanner:
    def __init__(
        self, entries: Mapping[str, Mapping[str, Entry]], contexts: Mapping[str, Contexts]
    ) -> None:
        self.entries: list[Entry] = []
        numbers: dict[int, int] = {}
        roots = []
        for language in LANGUAGES:
            for entry in entries[language].values():
                if id(entry) not in numbers:
                    numbers[id(entry)] = len(self.entries)
                    self.entries.append(entry)
            roots.append({form: numbers[id(entry)] for form, entry in entries[language].items()})
        self._sieve = build_sieve([*entries["ru"], *entries["en"]], entries["zh"])
        roots += [_followers(contexts[lang], lang) for lang in LANGUAGES]
        self._trie = build_trie(roots)
        self._traits = np.array([_traits(entry) for entry in self.entries], np.uint8)

    def find(self, texts: Sequence[str]) -> tuple[list[str], list[list[int]]]:
        """Each text's language, and the hits as `matcher.match` describes them."""
        codes = code_points("\0".join(["", *texts, ""]))
        fences, marked = sift(codes, self._sieve)
        if len(fences) != len(texts) + 1:  # NULs fence the texts, so no text may hold one
            return self.find([text.replace("\0", " ") for text in texts])
        stack = np.empty((40, 6), np.int64)
        room = len(marked)
        while True:
            hits = np.empty((room, 5), np.int64)
            count = matcher.match(
                codes, fences, marked, self._sieve, letters(), self._trie, self._traits,
                stack, np.zeros(1024, np.int64), hits,
            )  # fmt: skip
            if count <= room:
                return languages(codes, fences), hits[:count].tolist()
            room = count


def _followers(contexts: Contexts, language: str) -> dict[str, int]:
    """What may come after an adjective: "Mexican family", "black and Asian women"."""
    followers = dict.fromkeys(contexts.lists.get("particle", ()), matcher.PARTICLE)
    for name, value in (
        ("bridge", matcher.BRIDGE),
        ("person", matcher.PERSON),
        ("no person", matcher.THING),
    ):
        for spelled in spellings(contexts.lists[name], language):
            followers.update(dict.fromkeys(spelled, value))
    return followers


def _traits(entry: Entry) -> int:
    return (
        matcher.NOUN * (entry.noun or entry.rule is not None)
        | matcher.SURE * (entry.noun and (entry.rule is None or entry.rule.otherwise))
        | matcher.ADJECTIVE * entry.adjective
        | matcher.BEFORE_PARTICLES * (entry.rule is not None and entry.rule.before_particles)
    )
