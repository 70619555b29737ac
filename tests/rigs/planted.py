"""A corpus whose true topics are known."""

import numpy as np

from emberwatch_models.studies.corpus import Corpus

START, WEEK = 1_767_571_200, 7 * 86400
THEMES = ("market", "school", "football", "weather")
# The peoples named in a theme's documents, and the word that names each.
PEOPLES = {"market": ("armenians", "armenian"), "school": ("tatars", "tatar")}


def planted(documents=240, *, dated=True, named=True, length=16, windows=4, seed=0):
    """Document d is about `THEMES[d % 4]`, in words such as "market0" and "common7"."""
    chance = np.random.default_rng(seed)
    skew = 1 / np.arange(3, 23)
    texts, groups = [], []
    for number in range(documents):
        theme = THEMES[number % len(THEMES)]
        ranks = chance.choice(len(skew), length, p=skew / skew.sum())
        text = [f"{theme if chance.random() < 0.85 else 'common'}{rank}" for rank in ranks]
        names = named and theme in PEOPLES and chance.random() < 0.7
        texts.append([PEOPLES[theme][1], *text] if names else text)
        groups.append([PEOPLES[theme][0]] if names else [])
    weeks = chance.integers(windows, size=documents)
    return Corpus.of(
        texts,
        times=START + weeks * WEEK + chance.integers(WEEK, size=documents) if dated else None,
        windows=weeks if dated else None,
        groups=groups,
        related={word: (group, "people") for group, word in PEOPLES.values()},
    )


def theme_of(word):
    return word.rstrip("0123456789")
