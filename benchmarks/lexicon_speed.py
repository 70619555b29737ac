"""The dictionary beside Aho-Corasick on everyday posts: python -m benchmarks.lexicon_speed DATA

The peer gets each language's forms alone and only reports where they occur in the lower-cased
text. It checks no word boundary, disguise or context, and tells no language.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from benchmarks.lexicon_labels import everyday_posts
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.lexicon.records import LANGUAGES

BATCH = 2000  # one fetch from Kafka
ROUNDS = 9


def scan(lexicon: Lexicon, texts: list[str], batch: int) -> None:
    for start in range(0, len(texts), batch):
        lexicon.scan(texts[start : start + batch])


def search(peer: AhoCorasick, texts: list[str]) -> None:
    find = peer.find_matches_as_indexes
    for text in texts:
        find(text.lower())


def fastest(runs: list[Callable[[], None]]) -> list[float]:
    """Each run's least CPU time. They take turns, so that a busy moment hits them alike."""
    best = [float("inf")] * len(runs)
    for _ in range(ROUNDS):
        for number, run in enumerate(runs):
            start = time.process_time()
            run()
            best[number] = min(best[number], time.process_time() - start)
    return best


def main(data: Path) -> None:
    lexicon = Lexicon.load()
    print("language  posts  characters  ours µs  peer µs  ratio  in batches of 1, µs")
    for language in LANGUAGES:
        texts = everyday_posts(data, language)
        forms = lexicon.forms(language)
        peers = [
            AhoCorasick(forms, MatchKind.LeftmostLongest, implementation=implementation)
            for implementation in (Implementation.DFA, Implementation.ContiguousNFA)
        ]
        few = texts[:: len(texts) // 500]
        ours, alone, *theirs = fastest(
            [partial(scan, lexicon, texts, BATCH), partial(scan, lexicon, few, 1)]
            + [partial(search, peer, texts) for peer in peers]
        )
        each = 1e6 / len(texts)
        print(
            f"{language:8} {len(texts):6} {sum(map(len, texts)) / len(texts):11.0f} "
            f"{ours * each:8.2f} {min(theirs) * each:8.2f} {min(theirs) / ours:6.1f} "
            f"{alone * 1e6 / len(few):8.0f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
