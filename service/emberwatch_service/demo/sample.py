"""Making the demo's posts from the phrases in `phrases.toml`."""

import math
import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

from emberwatch_stream.posts import Post, post_key

_DAYS = 21
_POSTS_AN_HOUR = 45
_NAMED = 0.09
_FLARE_UP_POSTS = 70
_FLARE_UP_SECONDS = 3000


def made_up_posts(end: int) -> list[Post]:
    """The same posts on every call, but for their times, which end at `end`."""
    phrases = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
    chance = random.Random(7)
    sources = list(phrases["sources"].items())
    posts: list[Post] = []

    def add(time: int, text: str, source: str, region: str) -> None:
        number, author = f"made-up-{len(posts)}", f"made-up-{chance.randrange(2000)}"
        source = f"made-up/{source}"
        posts.append(Post(post_key(source, number), number, text, time, source, author, region))

    for time in _times(chance, end):
        source, region = chance.choice(sources)
        if chance.random() > _NAMED:
            add(time, chance.choice(phrases["everyday"]), source, region)
            continue
        day = _DAYS - (end - time) / 86400
        stories = [s for s in phrases["stories"] if s["days"][0] <= day <= s["days"][1]]
        (story,) = chance.choices(stories, [story["weight"] for story in stories])
        text = chance.choice(story["posts"]).format(chance.choice(story["groups"]))
        add(time, text[0].upper() + text[1:], source, region)

    flare_up = phrases["flare_up"]
    for _ in range(_FLARE_UP_POSTS):
        time = end - 1 - int(chance.triangular(0, _FLARE_UP_SECONDS, 0))
        source = chance.choice(flare_up["sources"])
        text = f"{chance.choice(flare_up['causes'])} {chance.choice(flare_up['blame'])}"
        add(time, text, source, phrases["sources"][source])
    return posts


def _times(chance: random.Random, end: int) -> Iterator[int]:
    """A stream that is four times as busy at the top of its day as at the bottom."""
    age = _DAYS * 86400.0
    while age > 1:
        yield end - int(age)
        rate = _POSTS_AN_HOUR * (1 + 0.6 * math.cos(2 * math.pi * age / 86400))
        age -= chance.expovariate(rate / 3600)
