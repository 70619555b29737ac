"""The real pipeline and analyst, with a clock that tests move and verdicts that tests script."""

import random
from functools import cache
from itertools import count

from sqlalchemy import select

from emberwatch_models.classifier import Judgement, Verdict
from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.analysis.rules import Rules
from emberwatch_stream.analyst import Analyst
from emberwatch_stream.judge import Judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.posts import Post, post_key
from emberwatch_stream.store import alerts, schema

MINUTE, HOUR, DAY = 60, 3600, 86400
START = 1_767_571_200  # Monday 5 January 2026

_numbers = count()
_WORDS = ["рынок", "школа", "двор", "автобус", "стройка", "парк", "вокзал", "завод", "кафе", "мост"]


class ScriptedClassifier:
    """Reads its verdict from marks in the text, so that these tests outlive any trained model."""

    version = "scripted"

    def judge(self, texts, mentions):
        return [
            Verdict(float("[clash]" in text), tuple(self._one(text, m) for m in found), {})
            for text, found in zip(texts, mentions, strict=True)
        ]

    def _one(self, text, mention):
        violent = "[violent]" in text
        hostile = violent or "[hostile]" in text or f"[hostile {mention.group}]" in text
        attitude = "hostile" if hostile else "positive" if "[kind]" in text else "neutral"
        shares = [float(attitude == name) for name in ("hostile", "neutral", "positive")]
        return Judgement(mention, attitude, *shares, {"violence": float(violent)})


@cache
def scripted_judge(*dictionaries):
    judge = Judge.__new__(Judge)
    judge.files = (dictionaries, None)
    judge.lexicon, judge.classifier = Lexicon.load(dictionaries), ScriptedClassifier()
    judge.version = f"{judge.lexicon.version}/scripted"
    return judge


def post(text, time=START, id=None, **fields):
    id = id or f"post-{next(_numbers)}"
    return Post(post_key(fields.get("source", ""), id), id, text, time, **fields)


def everyday(start, end, every=5 * MINUTE, **fields):
    """Mostly posts that name nobody, and a few calm ones that name a group."""
    calm = ["Татары открыли кафе в центре города", "Армяне готовят концерт в городском парке"]
    extras = ["вчера", "пирог", "музыка", "гость", "выходной", "сосед", "праздник"]
    posts = []
    for time in range(start, end, every):
        n = time // every
        text = f"{calm[n % 2]} {extras[n % 7]}" if n % 11 == 0 else "Добрый день"
        posts.append(post(text, time, **fields))
    return posts


def burst(text, start, size=40, span=10 * MINUTE, **fields):
    """Posts by different people, each in words of its own."""
    chance = random.Random(start)
    return [
        post(
            f"{text} драка {' '.join(chance.sample(_WORDS, 3))}",
            start + n * span // size,
            **{"author": f"author {n}"} | fields,
        )
        for n in range(size)
    ]


class World:
    def __init__(self, database, *dictionaries, now=START, **rules):
        self.database = database
        self.now = now
        judge = scripted_judge(*dictionaries)
        self.pipeline = Pipeline(database, judge, clock=lambda: self.now)
        self.analyst = Analyst(database, judge.lexicon, Rules(**rules), lambda: self.now)

    def store(self, *records, archive=False):
        with self.database.write() as connection:
            return self.pipeline.store(connection, self.pipeline.prepare(records), archive=archive)

    def live(self, posts, until):
        """These posts arrive, and the analyst gets as far as `until` on time."""
        self.now = until
        self.pipeline.receive(posts)
        self.analyse(until)

    def analyse(self, until):
        assert self.analyst.lease.keep(force=True)
        self.analyst.catch_up(until)

    def rows(self, table, *columns):
        with self.database.read() as connection:
            query = select(*table.c[columns]) if columns else select(table)
            return sorted(map(tuple, connection.execute(query)), key=repr)

    def counts(self, measure="posts"):
        sums = {}
        for group, amount in self.rows(schema.counts, "group_id", measure):
            sums[group] = sums.get(group, 0) + amount
        return {group: amount for group, amount in sums.items() if amount}

    def alerts(self):
        with self.database.read() as connection:
            return alerts.find(connection)[::-1]

    def told(self):
        """The events in the outbox, in order."""
        return [event for _, event in sorted(self.rows(schema.outbox, "seq", "event"))]
