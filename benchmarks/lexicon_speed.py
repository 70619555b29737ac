"""The dictionary beside Aho-Corasick on everyday posts: python -m benchmarks.lexicon_speed DATA

The peer only reports where the dictionary's forms occur in the lower-cased text. It checks no word
boundary, disguise or context, and tells no language. It runs with the whole dictionary, as we do,
and again with only the forms of the posts' language, which makes it faster.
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


def peer_runs(forms: list[str], texts: list[str]) -> list[Callable[[], None]]:
    """A run for each of the peer's two fast automata."""
    kinds = (Implementation.DFA, Implementation.ContiguousNFA)
    peers = [AhoCorasick(forms, MatchKind.LeftmostLongest, implementation=kind) for kind in kinds]
    return [partial(search, peer, texts) for peer in peers]


def main(data: Path) -> None:
    lexicon = Lexicon.load()
    every_form = [form for language in LANGUAGES for form in lexicon.forms(language)]
    for language in LANGUAGES:
        texts = everyday_posts(data, language)
        few = texts[:: len(texts) // 500]
        ours, alone, *theirs = fastest(
            [
                partial(scan, lexicon, texts, BATCH),
                partial(scan, lexicon, few, 1),
                *peer_runs(every_form, texts),
                *peer_runs(lexicon.forms(language), texts),
            ]
        )
        whole, own = min(theirs[:2]), min(theirs[2:])
        each = 1e6 / len(texts)
        print(
            f"{language}: {len(texts)} posts, mean length {sum(map(len, texts)) / len(texts):.0f}; "
            f"ours {ours * each:.2f} µs ({alone * 1e6 / len(few):.0f} µs in batches of one); "
            f"peer {whole * each:.2f} µs, {whole / ours:.1f}×; "
            f"peer with one language {own * each:.2f} µs, {own / ours:.1f}×"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
