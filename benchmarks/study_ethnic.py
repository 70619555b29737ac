"""How many ethnic topics each model finds in unfiltered Russian posts.

    python -m benchmarks.study_ethnic DATA [--sheet FILE]

`cases/ethnic_topics.tsv` holds topics' top words, each with a label that a language model gave
from the words alone, shuffled, without knowing which model had found them:

    ethnic         one theme can be told, and it is a people, or relations between peoples
    international  one theme can be told, and it is states or their affairs
    other          any other theme, or none

A topic takes the label of the likest labelled one, so small changes to the tokeniser do no harm.
One with no word of the wider dictionary is "other". `--sheet` writes out those left unlabelled,
and keeps the fits beside it, so that the same command then counts without fitting again.
"""

import argparse
import json
import zlib
from collections import Counter
from pathlib import Path

from benchmarks.study_texts import from_texts, read
from emberwatch_models import measures
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies import artm, registry
from emberwatch_models.studies.model import Options, usual_topics
from emberwatch_models.studies.relevance import relevance

LABELS = Path(__file__).with_name("cases") / "ethnic_topics.tsv"
UNFILTERED = ("telegram", "forum", "vk", "taiga")
TOP = 15


def label_of(words, labelled):
    shared, label = max(((len(words & known), label) for label, known in labelled), default=(0, ""))
    return label if shared >= 2 * len(words) / 3 else "unlabelled"


def fit_all(data):
    """For each model, its coherence, and each topic's words and how we ranked it."""
    texts = [row["text"] for name in UNFILTERED for row in read(data, name)]
    corpus = from_texts(texts, Lexicon.load())
    naming, options = corpus.take(artm.relevant_documents(corpus)), Options(usual_topics(corpus))
    print(f"{len(corpus)} posts, {len(naming)} naming a group, {options.topics} topics")
    found = {}
    for name, documents in (("artm", corpus), ("lda", corpus), ("islda", corpus), ("plsa", naming)):
        fit = registry.load(name)(documents, options)
        topics = [
            ([corpus.words[w] for w in top], not corpus.ethnic.keys().isdisjoint(top), ours.subject)
            for top, ours in zip(fit.top_words(TOP), relevance(fit, documents), strict=True)
        ]
        found[name] = (measures.coherence(fit.top_words(10), corpus.counts).tfidf.mean(), topics)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sheet", type=Path)
    flags = parser.parse_args()
    kept = flags.sheet and flags.sheet.with_suffix(".json")
    found = json.loads(kept.read_text()) if kept and kept.exists() else fit_all(flags.data)
    lines = [line.split("\t") for line in LABELS.read_text("utf-8").splitlines()]
    labelled = [(label, set(words.split())) for label, words in lines]

    sheet, agreement = set(), Counter()
    for name, (tfidf, topics) in found.items():
        counts = Counter()
        for words, named, subject in topics:
            label = label_of(set(words), labelled) if named else "other"
            counts[label] += 1
            agreement[label, subject] += 1
            if label == "unlabelled":
                sheet.add(" ".join(words))
        print(f"{name:6} {dict(sorted(counts.items()))}  tf-idf coherence {tfidf:.1f}")
    for (label, subject), count in sorted(agreement.items()):
        print(f"labelled {label:13} and ranked as {subject:13} {count}")
    if kept:
        kept.write_text(json.dumps(found))
        order = sorted(sheet, key=lambda words: zlib.crc32(words.encode()))
        flags.sheet.write_text("".join(f"{words}\n" for words in order), "utf-8")


if __name__ == "__main__":
    main()
