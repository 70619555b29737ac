"""The two builds that Emberwatch is measured against, each a stock Faust agent.

    python -m benchmarks.firehose_peers count|usual KAFKA TOPIC POSTS [DB XLMR]

`count` parses and counts. `usual` matches the same word forms with Aho-Corasick, runs
xlm-roberta-base in int8 once on each match, and inserts in batches. Both exit after POSTS.
"""

import os
import sys
import uuid
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faust


def usual_build(location: str, xlmr: Path) -> Callable[[list[dict[str, Any]]], None]:
    import ahocorasick_rs
    import sqlalchemy as sa

    from benchmarks.classifier_peer import Peer
    from emberwatch_models.lexicon import Lexicon

    lexicon = Lexicon.load()
    forms = [form for language in ("ru", "en", "zh") for form in lexicon.forms(language)]
    # Adjectives and homonyms would send several times as many posts to its model as we judge.
    forms = [forms[index] for index in lexicon.scan([f"in {form} x" for form in forms]).mentions]
    matcher = ahocorasick_rs.AhoCorasick(forms, ahocorasick_rs.MatchKind.LeftmostLongest)
    model = Peer(xlmr)
    engine = sa.create_engine(location)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE posts (id TEXT PRIMARY KEY, text TEXT, word TEXT)")
        connection.exec_driver_sql("CREATE TABLE totals (minute BIGINT, posts BIGINT)")

    def whole_word(text: str) -> str | None:
        for _, start, end in matcher.find_matches_as_indexes(text):
            if not (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()):
                return text[start:end]
        return None

    def store(posts: list[dict[str, Any]]) -> None:
        rows = [post | {"word": w} for post in posts if (w := whole_word(post["text"].lower()))]
        for row in rows:
            model.score(row["text"])
        minutes = Counter(post["time"] // 60 for post in posts)
        with engine.begin() as connection:
            if rows:
                connection.execute(sa.text("INSERT INTO posts VALUES (:id, :text, :word)"), rows)
            totals = [{"minute": minute, "posts": size} for minute, size in minutes.items()]
            connection.execute(sa.text("INSERT INTO totals VALUES (:minute, :posts)"), totals)

    return store


def main() -> None:
    build, kafka, topic, size, *rest = sys.argv[1:]
    store = usual_build(rest[0], Path(rest[1])) if build == "usual" else None
    app = faust.App(
        f"peer-{uuid.uuid4().hex}",
        broker=f"kafka://{kafka}",
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
    )

    @app.agent(app.topic(topic, key_serializer="raw", value_serializer="json"))
    async def read(stream: Any) -> None:
        count, batch = 0, []
        async for post in stream:
            count += 1
            if store:
                batch.append(post)
                if len(batch) == 1000 or count == int(size):
                    store(batch)
                    batch = []
            if count == int(size):
                os._exit(0)

    faust.Worker(app, loglevel="error", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    main()
