"""Small archives for studies, with scripted verdicts."""

import json
import random

from emberwatch_stream.study import Plan, study
from tests.rigs.world import DAY, START, scripted_judge

THEMES = {
    "Армяне": "рынок торговля прилавок цена фрукты продавец покупатель весы ларёк скидка",
    "Татары": "школа учитель урок язык учебник класс экзамен директор перемена оценка",
    "": "футбол матч тренер стадион вратарь болельщик команда победа турнир судья",
    " ": "погода дождь ветер снег прогноз мороз туман гроза облако жара",
}


def rows(count=240):
    """Post n is on theme n % 4 and day n // 8. Every other post on Armenians is hostile, and in
    Moscow; the rest are in Tatarstan."""
    chance, found = random.Random(0), []
    for n in range(count):
        name, words = list(THEMES.items())[n % 4]
        text = f"{name} {' '.join(chance.sample(words.split(), 6))}".strip()
        hostile = n % 8 == 0
        found.append(
            {"id": str(n), "text": text + " [hostile]" * hostile, "time": START + n * DAY // 8}
            | {"region": "Москва" if hostile else "Татарстан", "author": f"writer-{n}"}
        )
    return found


def saved(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def studied(source, **plan):
    return study(source, Plan(**plan), judge=scripted_judge())


def by(column, table):
    return {row[column]: row for row in table}
