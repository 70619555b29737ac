"""ARTM against BigARTM, with the same eight regularisers, schedule, batches and cores.

    python -m benchmarks.study_artm DATA PYTHON

PYTHON is an interpreter with `bigartm10`, `protobuf<3.21`, `six` and `scipy`. Both sides are timed
from counts in memory to every document's topics, and measured by the same document completion.
BigARTM is given our starting point for free.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.sparse import hstack, save_npz

from benchmarks.study_texts import FILES, from_texts, read
from emberwatch_models import measures
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies import artm, comparison, em
from emberwatch_models.studies.model import Options, normalised, usual_topics

# The sets, and the step at which their texts are taken.
CORPORA = {"news": (["news"], 1), "russian-quarter": (FILES, 4), "russian": (FILES, 1)}


def save_beginning(folder, seen, rules, schedule):
    """Our starting point and batches, drawn as `em.train` draws them.

    Which posts share a batch moves perplexity by several percent, so both sides need the same.
    """
    chance = np.random.default_rng(Options().seed)
    sums = em._first_guess(seen, rules, [seen.worded] * len(rules.prior), chance)
    phi = np.zeros_like(sums)
    em._maximise(sums, phi, rules, 1)
    np.savez(folder / "start", sums=sums, phi=phi)
    one_pass = em._batches(len(seen), np.zeros(0, int), replace(schedule, passes=1), chance)
    np.savez(folder / "batches", *(documents for documents, _ in one_pass))


def compete(corpus, python):
    seen, unseen = comparison.split(corpus, 0)
    topics = usual_topics(seen)
    subjects = artm.subject_count(len(artm.relevant_documents(seen)), topics)
    weights, schedule = artm.Weights.suiting(seen, subjects, topics), em.Schedule.suiting(seen)
    # Only what BigARTM can do as well: no reserved topics, and no favoured documents.
    rules = weights.regularisers(seen, subjects, topics)
    em.train(unseen, Options(), 2)  # loads the compiled kernels
    wall, cpu = time.perf_counter(), time.process_time()
    ours = em.train(seen, Options(), topics, rules)
    rows = {"emberwatch": (time.perf_counter() - wall, time.process_time() - cpu, ours)}

    halves = []
    measures.perplexity(
        replace(ours, infer=lambda c: halves.append(c) or ours.infer(c)), unseen, seen
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        save_npz(folder / "seen", hstack([seen.counts, seen.mentions.sign()], format="csr"))
        save_npz(folder / "halves", halves[0].counts)
        save_beginning(folder, seen, rules, schedule)
        job = asdict(weights) | asdict(schedule) | {"topics": topics, "subjects": subjects}
        job["document_passes"] = em.DOCUMENT_PASSES
        job |= {"words": len(seen.words), "seeds": artm.seed_words(seen).tolist()}
        (folder / "job.json").write_text(json.dumps(job | {"cores": len(os.sched_getaffinity(0))}))
        peer = Path(__file__).with_name("study_artm_peer.py").resolve()
        subprocess.run([python, "-P", peer], cwd=folder, check=True)
        # The assertion below shows that the peer really ran the regularisers it was given.
        with np.load(folder / "result.npz") as found:
            background = found["phi"][:-subjects]
            assert background.any(axis=1).all() and not background[:, job["seeds"]].any()
            theta = normalised(found["theta"])
            theirs = replace(ours, topic_words=normalised(found["phi"]), infer=lambda _: theta)
            rows["BigARTM"] = (*found["seconds"], theirs)
    for name, (wall, cpu, fit) in rows.items():
        tfidf = measures.coherence(fit.top_words(10), seen.counts).tfidf.mean()
        print(
            f"  {name:10}  {topics} topics  wall {wall:6.1f} s  cpu {cpu:6.1f} s  "
            f"perplexity {measures.perplexity(fit, unseen, seen):6.0f}  tf-idf {tfidf:6.1f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("python")
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    flags, lexicon = parser.parse_args(), Lexicon.load()
    for name in flags.corpus or CORPORA:
        files, step = CORPORA[name]
        texts = [row["text"] for file in files for row in read(flags.data, file)[::step]]
        corpus = from_texts(texts, lexicon)
        print(f"{name}: {len(corpus)} documents, {len(corpus.words)} words", flush=True)
        compete(corpus, flags.python)


if __name__ == "__main__":
    main()
