"""The public data as the dictionary's benchmarks see it."""

import json
from pathlib import Path

from emberwatch_models.lexicon import Lexicon

_EVERYDAY = {
    "ru": ("ordinary/ru_*.jsonl", "streams/ru_*.jsonl"),
    "en": ("ordinary/en_*.jsonl", "streams/crisis_tweets.jsonl"),
    "zh": ("streams/zh_*.jsonl",),
}


def groups_of_label(lexicon: Lexicon, label: str) -> tuple[str, ...]:
    """The group that a RuEthnoHate label (a Russian word) names, or none. Parents do not count."""
    group = lexicon.lookup(label)
    return (group,) if group else ()


def everyday_posts(data: Path, language: str) -> list[str]:
    paths = [path for pattern in _EVERYDAY[language] for path in sorted(data.glob(pattern))]
    return [json.loads(line)["text"] for path in paths for line in path.read_bytes().splitlines()]
