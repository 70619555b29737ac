"""How many texts generator words give a topic, and how quickly.

    python -m benchmarks.study_generators DATA

The control is the same corpus with its words shuffled among the texts. What the method still finds
there, it finds by chance.
"""

import argparse
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.study_texts import FILES, corpus_of, from_texts, read
from emberwatch_models import measures
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies import generators
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, Unsuited

MANY = 280_000


def purity(fit: Fit, categories: list[str]) -> str:
    """Of the texts with a topic, the share in their topic's commonest category, and the set's."""
    placed = fit.covered
    kinds = np.unique(categories, return_inverse=True)[1][placed]
    table = np.zeros((len(fit), kinds.max() + 1))
    np.add.at(table, (fit.document_topics.argmax(axis=1)[placed], kinds), 1)
    return (
        f"{table.max(axis=1).sum() / len(kinds):.0%} ({table.sum(axis=0).max() / len(kinds):.0%})"
    )


def at_bar(corpus: Corpus, bar: int) -> str:
    try:
        fit = generators.at_bars(corpus, Options(), [bar])
    except Unsuited:
        return "0, 0%"
    return f"{len(fit)}, {fit.covered.mean():.0%}"


def quality(data: Path, lexicon: Lexicon) -> None:
    print("| set | texts | with a word | with a topic | at the top bar | bar | topics ", end="")
    print("| with a parent | PMI | purity | shuffled: topics, texts |")
    for name in [*FILES, "news"]:
        rows = read(data, name)
        corpus = corpus_of(rows, lexicon)
        fit = generators.fit(corpus, Options())
        shuffled = replace(corpus, tokens=np.random.default_rng(0).permutation(corpus.tokens))
        cells = (
            name,
            len(corpus),
            f"{(corpus.lengths > 0).mean():.0%}",
            f"{fit.covered.mean():.1%}",
            at_bar(corpus, generators.BARS[0]),
            fit.settings["bar"],
            len(fit),
            len(fit.parents),
            f"{measures.coherence(fit.top_words(10), corpus.counts).pmi.mean():.2f}",
            purity(fit, [row["category"] for row in rows]) if "category" in rows[0] else "",
            at_bar(shuffled, fit.settings["bar"]),
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def speed(data: Path, lexicon: Lexicon) -> None:
    """Each text is a few sentences of one real post and one of another, from raw text onward."""
    posts = [row["text"] for name in FILES for row in read(data, name)]
    sentences = [re.split(r"(?<=[.!?])\s+", post) for post in posts]
    texts = []
    for one, other, at in np.random.default_rng(0).integers(len(posts), size=(MANY, 3)).tolist():
        first = at % len(sentences[one])
        texts.append(" ".join([*sentences[one][first : first + 3], sentences[other][0]]))
    wall, start = time.perf_counter(), time.process_time()
    corpus = from_texts(texts, lexicon)
    built = time.process_time()
    fit = generators.fit(corpus, Options())
    print(
        f"{MANY} texts of {np.mean([*map(len, texts)]):.0f} characters: {built - start:.1f} CPU s "
        f"to find the words, {time.process_time() - built:.1f} to model them, "
        f"{time.perf_counter() - wall:.0f} s by the clock; {len(fit)} topics, "
        f"{fit.covered.mean():.1%} with a topic"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, lexicon = parser.parse_args().data, Lexicon.load()
    # First, so that no lemma is cached yet.
    speed(data, lexicon)
    quality(data, lexicon)


if __name__ == "__main__":
    main()
