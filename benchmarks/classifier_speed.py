"""The classifier's cost on one core, beside xlm-roberta-base in int8 on the same posts.

    python -m benchmarks.classifier_speed DATA XLMR [--classifier DIR]

XLMR is the folder that `benchmarks.classifier_peer` writes.
"""

import argparse
import random
import time
from pathlib import Path

import psutil

from benchmarks.classifier_peer import Peer
from benchmarks.lexicon_labels import everyday_posts
from emberwatch_models.classifier import Classifier
from emberwatch_models.lexicon import Lexicon
from training.examples import read_lines

_POSTS, _CHUNK = 100, 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("xlmr", type=Path)
    parser.add_argument("--classifier", type=Path)
    flags = parser.parse_args()

    memory, start = psutil.Process().memory_info().rss, time.process_time()
    classifier = Classifier.load(flags.classifier)
    seconds, memory = time.process_time() - start, psutil.Process().memory_info().rss - memory
    print(f"load: {seconds:.2f} CPU seconds, {memory / 1e6:.0f} MB")

    lexicon, peer = Lexicon.load(), Peer(flags.xlmr)
    sets = {
        "everyday": [t for lang in ("ru", "en", "zh") for t in everyday_posts(flags.data, lang)]
    }
    for name in ("ru_ethnohate", "en_hatexplain", "zh_cold"):
        sets[name] = [
            line["text"] for line in read_lines(flags.data / f"attitude/{name}.dev.jsonl")
        ]
    for name, texts in sets.items():
        found = lexicon.scan(texts).mentions
        chosen = random.Random(0).sample(sorted(found), _POSTS)
        ours = theirs = 0.0
        # Taking turns spreads any slow spell of the machine over both.
        for first in range(0, _POSTS, _CHUNK):
            chunk = chosen[first : first + _CHUNK]
            start = time.process_time()
            classifier.judge([texts[i] for i in chunk], [found[i] for i in chunk])
            middle = time.process_time()
            for i in chunk:
                peer.score(texts[i])
            ours, theirs = ours + middle - start, theirs + time.process_time() - middle
        print(
            f"{name}: {ours / _POSTS * 1e3:.2f} ms a post against {theirs / _POSTS * 1e3:.1f},"
            f" {theirs / ours:.1f} times as fast"
        )

    text = " ".join(sets["ru_ethnohate"]).encode()[:100_000].decode(errors="ignore")
    mentions = lexicon.scan([text]).mentions[0]
    start = time.process_time()
    classifier.judge([text], [mentions])
    print(f"100 kB naming {len(mentions)} groups: {(time.process_time() - start) * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
