"""A feed of any length from real text, in which no two posts are alike.

Each post joins the start of one everyday post to the end of another in the same language, and
ends in a number of its own. Posts are drawn evenly from the files in `ordinary/`.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import msgspec

from emberwatch_models.lexicon import Lexicon

SOURCES = 200
REGIONS = ["Москва", "Санкт-Петербург", "Татарстан", "Дагестан", "Якутия", "Пермский край"]
START = 1_767_571_200


class Feed:
    def __init__(self, data: Path, named_share: float, seed: int = 0) -> None:
        self._share = named_share
        self._chance = random.Random(seed)
        self._sent = 0
        paths = sorted((data / "ordinary").glob("*.jsonl"))
        lines = [line for path in paths for line in path.read_bytes().splitlines()]
        words = [msgspec.json.decode(line)["text"].split() for line in lines]
        heads = [" ".join(w[: len(w) // 2 + 1]) for w in words]
        tails = [" ".join(w[len(w) // 2 + 1 :]) for w in words]
        lexicon = Lexicon.load()
        whole, in_heads, in_tails = map(lexicon.scan, ([*map(" ".join, words)], heads, tails))
        self._tails: dict[str, list[str]] = {}
        self._heads: tuple[list[tuple[str, str]], ...] = ([], [])
        for index, language in enumerate(whole.languages):
            if index in whole.mentions:
                # A post that names a group stays whole, so that its context is real.
                self._heads[True].append((" ".join(words[index]), ""))
            elif index not in in_heads.mentions and index not in in_tails.mentions:
                self._heads[False].append((heads[index], language))
                self._tails.setdefault(language, []).append(tails[index])
        self._tails[""] = [tail[:30] for tail in self._tails["ru"]]

    def post(self, time: float) -> dict[str, object]:
        chance = self._chance
        head, language = chance.choice(self._heads[chance.random() < self._share])
        source = min(int(chance.paretovariate(0.6)), chance.randrange(1, SOURCES))
        self._sent += 1
        return {
            "id": str(self._sent),
            "text": f"{head} {chance.choice(self._tails[language])} {self._sent}",
            "time": int(time),
            "source": f"channel-{source}",
            "author": f"user-{chance.randrange(1_000_000)}",
            "region": REGIONS[source % len(REGIONS)] if source % 2 else "",
        }

    def lines(self, count: int, per_second: float, start: float = START) -> Iterator[bytes]:
        """Posts as JSON, dated as if `per_second` had been made in each second."""
        for number in range(count):
            yield msgspec.json.encode(self.post(start + number / per_second))

    def write(self, path: Path, count: int, per_second: float, start: float = START) -> Path:
        with path.open("wb") as file:
            file.writelines(line + b"\n" for line in self.lines(count, per_second, start))
        return path
