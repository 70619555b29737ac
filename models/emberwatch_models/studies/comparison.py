"""Models side by side on one corpus."""

import time
from dataclasses import dataclass, replace

import numpy as np

from emberwatch_models import measures
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import FEWEST_DOCUMENTS, Model, Options, Unsuited
from emberwatch_models.studies.relevance import relevance

_MOST_HELD_OUT = 5000


@dataclass(frozen=True)
class Scores:
    """Of the first run, except for `stability`. Coherence is the mean over topics' top 10 words."""

    topics: int
    ethnic: int
    international: int
    covered: float
    """The share of documents with words that get a topic."""
    perplexity: float | None
    umass: float
    pmi: float
    tfidf: float
    stability: float | None
    cpu_seconds: float


def split(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Documents to fit, and a tenth as many to predict."""
    held = min(len(corpus) // 10, _MOST_HELD_OUT)
    if len(corpus) - held < FEWEST_DOCUMENTS or len(corpus.words) < 2:
        raise Unsuited(
            f"{len(corpus)} different posts, sharing {len(corpus.words)} words, are too few to "
            "compare models on: give a larger archive"
        )
    order = np.random.default_rng(seed).permutation(len(corpus))
    return corpus.take(np.sort(order[held:])), corpus.take(np.sort(order[:held]))


def score(model: Model, seen: Corpus, unseen: Corpus, options: Options, runs: int) -> Scores:
    def of_run(run: int) -> Options:
        told = options.progress
        return replace(options, seed=options.seed + run, progress=lambda s: told((run + s) / runs))

    start = time.process_time()
    fit = model(seen, of_run(0))
    seconds = time.process_time() - start
    tops = [fit.top_words(10), *(model(seen, of_run(run)).top_words(10) for run in range(1, runs))]
    subjects = [found.subject for found in relevance(fit, seen)]
    umass, pmi, tfidf = (float(each.mean()) for each in measures.coherence(tops[0], seen.counts))
    return Scores(
        topics=len(fit),
        ethnic=subjects.count("ethnic"),
        international=subjects.count("international"),
        covered=float(fit.covered[seen.worded].mean()),
        perplexity=measures.perplexity(fit, unseen, seen),
        umass=umass,
        pmi=pmi,
        tfidf=tfidf,
        stability=measures.stability(tops) if runs > 1 else None,
        cpu_seconds=seconds,
    )
