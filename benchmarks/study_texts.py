"""The texts that the benchmarks of a study's models read."""

import json
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.vocabulary import worth_modelling
from emberwatch_models.text import words

FILES = {
    "telegram": "streams/ru_telegram_news.jsonl",
    "ethnohate": "attitude/ru_ethnohate.train.jsonl",
    "forum": "ordinary/ru_forum_comments.jsonl",
    "vk": "ordinary/ru_vk_comments.jsonl",
    "taiga": "ordinary/ru_taiga.jsonl",
}
WINDOWS = 3


def read(data: Path, name: str) -> list[dict[str, str]]:
    """Each different text's record, oldest first where there are dates."""
    if name == "news":
        with zipfile.ZipFile(data / "topics/news_three_months.zip") as archive:
            rows = [
                {
                    "text": archive.read(path).decode(errors="replace"),
                    "category": Path(path).stem.rstrip("0123456789"),
                    "month": Path(path).parent.name,
                }
                for path in sorted(archive.namelist())
                if path.endswith(".txt")
            ]
    else:
        rows = list(map(json.loads, (data / FILES[name]).read_bytes().splitlines()))
    if "time" in rows[0]:
        rows.sort(key=lambda row: datetime.fromisoformat(row["time"]))
    return list({row["text"]: row for row in rows}.values())


def from_texts(texts: list[str], lexicon: Lexicon, windows: list[int] | None = None) -> Corpus:
    """A document for each text, with the vocabulary that a study would keep."""
    found = lexicon.scan(texts).mentions
    corpus = Corpus.of(
        [words(text) for text in texts],
        windows=windows,
        groups=[[m.group for m in found.get(i, ()) for _ in m.spans] for i in range(len(texts))],
        related=lexicon.related_words(),
    )
    return corpus.with_words(worth_modelling(corpus))


def corpus_of(rows: list[dict[str, str]], lexicon: Lexicon) -> Corpus:
    """The news is in its three months, and any other set in three equal parts."""
    windows = np.arange(len(rows)) * WINDOWS // len(rows)
    if "month" in rows[0]:
        windows = np.unique([row["month"] for row in rows], return_inverse=True)[1]
    return from_texts([row["text"] for row in rows], lexicon, windows=windows.tolist())
