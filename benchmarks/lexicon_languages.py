"""How well English is told from other Latin-script text.

    python -m benchmarks.lexicon_languages DATA

The crisis tweets have no language labels, so `py3langid` stands in for them. It errs too.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import py3langid

from emberwatch_models.lexicon import Lexicon
from training.examples import read_lines

_EVERY = 5  # of the crisis tweets
_FEWEST = 60
_NO_WORDS = re.compile(r"http\S+|[@#]\w+|\bRT\b")


def main(data: Path) -> None:
    sets = defaultdict(list)
    for name in ("ordinary/en_tweets", "attitude/en_hatexplain.dev"):
        sets[name] = [line["text"] for line in read_lines(data / f"{name}.jsonl")]
    for line in [*read_lines(data / "streams/crisis_tweets.jsonl")][::_EVERY]:
        language, _ = py3langid.classify(_NO_WORDS.sub("", line["text"]))
        sets[f"crisis tweets in {language}"].append(line["text"])
    lexicon = Lexicon.load()
    for name, texts in sorted(sets.items()):
        if len(texts) >= _FEWEST:
            share = lexicon.scan(texts).languages.count("en") / len(texts)
            print(f"{name}: {share:.1%} of {len(texts)} are tagged en")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
