"""`emberwatch study` on a generated archive of the paper's size, from the file to the report.

    python -m benchmarks.study_archive DATA [--posts 1400000] [--keep DIR]

A post has 50 real Russian word forms: common ones, and those of two of 150 planted themes. One
post in a hundred names a group, and is on one of 100 further themes, each with a group of its own.
"""

import argparse
import csv
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import timing
from benchmarks.study_texts import FILES, read
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.text import words
from emberwatch_stream.regions import regions

ORDINARY, ETHNIC, THEME_WORDS = 150, 100, 600
START, YEAR = 1_704_067_200, 365 * 86400


def generate(data, path, posts):
    """Returns each ethnic theme's ten best lemmas."""
    lexicon, chance = Lexicon.load(), np.random.default_rng(0)
    texts = (row["text"].lower() for name in FILES for row in read(data, name))
    forms = [form for form, _ in Counter(re.findall("[а-яё]{2,}", " ".join(texts))).most_common()]
    related, naming = lexicon.related_words(), set(lexicon.forms("ru"))
    forms = [f for f in forms if f not in naming and related.keys().isdisjoint(words(f))]
    names = chance.choice(sorted(lexicon.ethnonyms("ru").values()), ETHNIC, replace=False)
    vocabulary = np.array([*forms, *names.tolist()], object)
    themes = chance.integers(1000, len(forms), (ORDINARY + ETHNIC, THEME_WORDS))
    places = list(regions())[:40]

    def zipf(size, shape):
        return (np.exp(chance.random(shape) * np.log(size / 2 + 1)) * 2 - 2).astype(int)

    with path.open("wb") as file:
        for start in range(0, posts, 20_000):
            size = min(20_000, posts - start)
            pairs = chance.integers(ORDINARY, size=(size, 2))
            named = np.flatnonzero(chance.random(size) < 0.01)
            pairs[named, 0] = ORDINARY + chance.integers(ETHNIC, size=len(named))
            themed = themes[pairs.repeat([22, 8], axis=1), zipf(THEME_WORDS, (size, 30))]
            tokens = np.hstack([themed, zipf(len(forms), (size, 20))])
            tokens[named, -1] = len(forms) + pairs[named, 0] - ORDINARY
            times = (START + chance.integers(YEAR, size=size)).tolist()
            rows = [
                {"id": str(start + i), "text": " ".join(post), "time": times[i]}
                | {"region": places[times[i] % len(places)]}
                for i, post in enumerate(vocabulary[chance.permuted(tokens, axis=1)].tolist())
            ]
            file.write(msgspec.json.Encoder().encode_lines(rows))
    return [set(words(" ".join(vocabulary[theme[:10]]))) for theme in themes[ORDINARY:]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=1_400_000)
    parser.add_argument("--keep", type=Path, help="a folder to keep the report in")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch) / "posts.jsonl", flags.keep or Path(scratch) / "out"
        planted = generate(flags.data, path, flags.posts)
        print(f"{flags.posts} posts, {path.stat().st_size / 1e6:.0f} MB", flush=True)
        command = [sys.executable, "-m", "emberwatch_service", "study", path, "--out", out]
        usage = timing.run([*command, "--topics", 400], cores=2)
        with (out / "topics.csv").open(encoding="utf-8-sig") as file:
            topics = [set(r["words"].split()) for r in csv.DictReader(file) if r["groups"]]
        found = sum(any(len(theme & topic) >= 5 for topic in topics) for theme in planted)
        print(f"wall {usage.wall:.0f} s, cpu {usage.cpu:.0f} s, {usage.megabytes} MB at most")
        print(f"report {(out / 'report.html').stat().st_size / 1e6:.1f} MB")
        print(f"{found} of {ETHNIC} planted ethnic themes found")


if __name__ == "__main__":
    main()
