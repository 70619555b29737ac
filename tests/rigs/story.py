"""A made-up stream: calm days in which a few groups are named, and flare-ups against them."""

import json
import random

# Id, then the nominative and the accusative plural.
GROUPS = [
    ("armenians", "армяне", "армян"),
    ("tajiks", "таджики", "таджиков"),
    ("tatars", "татары", "татар"),
    ("chechens", "чеченцы", "чеченцев"),
    ("uzbeks", "узбеки", "узбеков"),
    ("georgians", "грузины", "грузин"),
]
_EVERYDAY = ["Завтра обещают дождь", "Открылся новый магазин", "Автобус опять опоздал"]
_CALM = [
    "{0} отметили праздник: песни, танцы и ярмарка в парке",
    "На фестивале кухни {0} угощали гостей пирогами и чаем",
    "В музее открылась выставка о том, как {0} строили дома",
    "{0} выиграли турнир по шахматам, поздравляем команду",
]
_HOSTILE = [
    "Ненавижу {1}, гнать их всех из нашего города",
    "Эти {0} совсем обнаглели, все они воры и бандиты",
    "{0} мерзкие твари, пусть убираются с нашего рынка",
]
_SAID_IN_ANGER = tuple(text.format(*forms) for text in _HOSTILE for _, *forms in GROUPS)
_SOURCES = {"city": "moscow", "market": "moscow", "river": "tatarstan"}


def story(end, days, flare_ups):
    """Posts in time order. `flare_ups` gives the hours before `end` at which each begins."""
    chance = random.Random(0)
    posts = []
    for time in range(end - days * 86400, end, 60):
        _, *forms = chance.choice(GROUPS)
        text = chance.choice(_CALM if chance.random() < 0.12 else _EVERYDAY)
        posts.append((time + chance.randrange(60), text.format(*forms)))
    for turn, hours in enumerate(flare_ups):
        _, *forms = GROUPS[turn % len(GROUPS)]
        for _ in range(60):
            time = end - hours * 3600 + chance.randrange(1800)
            posts.append((time, chance.choice(_HOSTILE).format(*forms)))
    return [
        {"id": str(number), "text": f"{text} {number}", "time": time, "source": source}
        | {"region": _SOURCES[source], "author": f"author {chance.randrange(500)}"}
        for number, (time, text) in enumerate(sorted(posts))
        for source in [chance.choice(list(_SOURCES))]
    ]


def is_hostile(post):
    return post["text"].startswith(_SAID_IN_ANGER)


def encode(post):
    return json.dumps(post, ensure_ascii=False).encode()


def write(path, posts):
    path.write_bytes(b"".join(encode(post) + b"\n" for post in posts))
    return path
