"""ARTM against BigARTM, with the same eight regularisers, schedule, documents and cores.

    python -m benchmarks.study_artm DATA PYTHON

PYTHON is an interpreter with `bigartm10`, `protobuf<3.21`, `six` and `scipy`. Both sides are timed
from counts in memory to every document's topics, and measured by the same document completion.
BigARTM starts from noise and we from clusters, so a third row starts our EM from noise too.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.sparse import hstack, save_npz

from benchmarks.study_texts import FILES, read
from emberwatch_models import measures
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies import artm, comparison, em
from emberwatch_models.studies.building import from_texts
from emberwatch_models.studies.model import Options, normalised, usual_topics

CORPORA = {"news": (["news"], None), "russian": (list(FILES), None), "russian-400": (FILES, 400)}


def compete(corpus, topics, python):
    seen, unseen = comparison.split(corpus, 0)
    topics = topics or usual_topics(seen)
    subjects = artm.subject_count(len(artm.relevant_documents(seen)), topics)
    weights, schedule = artm.Weights.suiting(seen, subjects, topics), em.Schedule.suiting(seen)
    # Only what BigARTM can do as well: no reserved topics, and no favoured documents.
    rules = weights.regularisers(seen, subjects, topics)
    em.train(unseen, Options(), 2)  # loads the compiled kernels

    def timed():
        wall, cpu = time.perf_counter(), time.process_time()
        fit = em.train(seen, Options(), topics, rules, schedule=schedule)
        return time.perf_counter() - wall, time.process_time() - cpu, fit

    rows = {"emberwatch": timed()}
    noise = np.random.default_rng(0).random(
        (len(seen.words) + len(seen.groups), topics), np.float32
    )
    with mock.patch.object(em, "_first_guess", return_value=noise):
        rows["from noise"] = timed()
    ours = rows["emberwatch"][2]

    halves = []
    measures.perplexity(
        replace(ours, infer=lambda c: halves.append(c) or ours.infer(c)), unseen, seen
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        save_npz(folder / "seen", hstack([seen.counts, seen.mentions.sign()], format="csr"))
        save_npz(folder / "halves", halves[0].counts)
        job = asdict(weights) | asdict(schedule) | {"topics": topics, "subjects": subjects}
        job |= {"words": len(seen.words), "seeds": artm.seed_words(seen).tolist()}
        (folder / "job.json").write_text(json.dumps(job | {"cores": len(os.sched_getaffinity(0))}))
        peer = Path(__file__).with_name("study_artm_peer.py").resolve()
        subprocess.run([python, "-P", peer], cwd=folder, check=True)
        with np.load(folder / "result.npz") as found:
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
        files, topics = CORPORA[name]
        corpus = from_texts([row["text"] for f in files for row in read(flags.data, f)], lexicon)
        print(f"{name}: {len(corpus)} documents, {len(corpus.words)} words", flush=True)
        compete(corpus, topics, flags.python)


if __name__ == "__main__":
    main()
