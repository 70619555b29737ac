"""Draws sentences from a phrase file.

A file is a list of `[sections]`. Each line of a section is one way to say it, in which `a|b`
picks one side, brackets group, and `<name>` stands for anything that section `name` can say.
"""

import random
import re
from pathlib import Path

_CHOICE = re.compile(r"\(([^()]*)\)")
_REFERENCE = re.compile(r"<([a-z ]+)>")


class Grammar:
    def __init__(self, path: Path) -> None:
        self.sections: dict[str, list[str]] = {}
        lines: list[str] = []
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("["):
                lines = self.sections[line.strip("[]")] = []
            elif line and not line.startswith("#"):
                lines.append(line)

    def say(self, section: str, rng: random.Random) -> str:
        text, found = rng.choice(self.sections[section]), 1
        while found:
            text, found = _CHOICE.subn(lambda choice: rng.choice(choice[1].split("|")), text)
        text = rng.choice(text.split("|"))
        return _REFERENCE.sub(lambda reference: self.say(reference[1], rng), text)
