"""Quality and speed of the topic tracker on labelled sets, beside bitermplus and tomotopy.

python -m benchmarks.topics DATA [clusters] [stream] [planted] [race] [coherence] [reading]

Figures are means of three seeds. With --quick the peers get one, and so does `coherence`, on the
last quarter of each stream. Times are CPU seconds from text to a topic for each post; the peers get
the same words from the same tokeniser, whose cache is warm for all.
"""

import argparse
import json
import time
from collections import Counter
from datetime import datetime
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

from emberwatch_models.measures import umass
from emberwatch_models.text import words
from emberwatch_models.topics import MODELS, Document, Tracker, search

SETS = "Tweet", "SearchSnippets", "StackOverflow"
SEEDS = 0, 1, 2
SWEEPS = 100
QUICK = False


def read(path: Path) -> tuple[list[Document], list[str]]:
    """A file's posts, in time or file order, and their labels."""
    posts = []
    for row in map(json.loads, path.read_text().split("\n")[:-1]):
        when = datetime.fromisoformat(row["time"]).timestamp() if "time" in row else 0.0
        posts.append((Document(row["text"], when, row.get("source", "")), row.get("label")))
    posts.sort(key=lambda post: post[0].time)
    return [post for post, _ in posts], [label for _, label in posts]


def cut(posts: list[Document], slices: int) -> list[list[Document]]:
    return [posts[len(posts) * n // slices : len(posts) * (n + 1) // slices] for n in range(slices)]


def ours(posts, topics, seed, slices=1):
    """Posts with no topic count as one more cluster."""
    tracker = Tracker(topics=topics, seed=seed)
    return [topic or 0 for part in cut(posts, slices) for topic in tracker.update(part).assigned]


def bitermplus(posts, topics, seed):
    import bitermplus as btm

    texts = [" ".join(words(post.text)) for post in posts]
    counts, vocabulary, _ = btm.get_words_freqs(texts)
    encoded = btm.get_vectorized_docs(texts, vocabulary)
    # Its seed of 0 means the clock.
    model = btm.BTM(counts, vocabulary, seed=seed + 1, T=topics, alpha=50 / topics, beta=0.01)
    model.fit(btm.get_biterms(encoded), iterations=SWEEPS, verbose=False)
    return model.transform(encoded, verbose=False).argmax(axis=1)


def tomotopy(posts, topics, seed):
    import tomotopy as tp

    model = tp.LDAModel(k=topics, seed=seed)
    for post in posts:
        model.add_doc(words(post.text) or ["-"])
    model.train(SWEEPS, workers=1)
    return [document.get_topic_dist().argmax() for document in model.docs]


def measure(method, posts, labels, topics, **options):
    """NMI, AMI, clusters found and CPU seconds."""
    method(posts[:300], 5, 0)
    for post in posts:
        words(post.text)
    rows = []
    for seed in SEEDS[:1] if QUICK and method is not ours else SEEDS:
        start = time.process_time()
        found = method(posts, topics, seed, **options)
        spent = time.process_time() - start
        scores = normalized_mutual_info_score, adjusted_mutual_info_score
        rows.append([*(score(labels, found) for score in scores), len(set(found)), spent])
    return np.mean(rows, axis=0)


def show(name, method, figures):
    nmi, ami, found, spent = figures
    print(f"{name:15} {method:22} NMI {nmi:.3f}  AMI {ami:.3f}  {found:4.0f} topics {spent:6.2f} s")


def clusters(data: Path) -> None:
    """One slice, with the true number of topics."""
    for name in (*SETS, "zh_news_titles"):
        posts, labels = read(data / "topics" / f"{name}.jsonl")
        for method in ours, bitermplus, tomotopy:
            show(name, method.__name__, measure(method, posts, labels, len(set(labels))))


def stream(data: Path) -> None:
    """Sixteen slices, with no number of topics given."""
    posts, labels = read(data / "topics" / "Tweets-T.jsonl")
    show("Tweets-T", f"{len(set(labels))} true", measure(ours, posts, labels, None, slices=16))


def race(data: Path) -> None:
    """At 50 topics: the time of the fewest rounds of search that reach each peer's last NMI."""
    for name in SETS:
        posts, labels = read(data / "topics" / f"{name}.jsonl")
        efforts = {}
        for rounds in 1, search.ROUNDS:
            with patch.object(search, "ROUNDS", rounds):
                efforts[rounds] = measure(ours, posts, labels, 50)
            show(name, f"ours, {rounds} rounds", efforts[rounds])
        for peer in bitermplus, tomotopy:
            final = measure(peer, posts, labels, 50)
            show(name, peer.__name__, final)
            times = [
                figures[3] / final[3] for figures in efforts.values() if figures[0] >= final[0]
            ]
            print(f"{'':15} reached in {min(times):.3f} of its time" if times else "not reached")


def planted(data: Path) -> None:
    """A held-out label comes as 30 posts of a slice of 1,000, after up to three slices without it.

    It is found if a topic born in that slice has half of the 30, and they are half of that topic.
    """
    for name in (*SETS, "Tweets-T"):
        posts, labels = read(data / "topics" / f"{name}.jsonl")
        stories = [label for label, size in Counter(labels).items() if size >= 30][:20]
        missed, trials = Counter(), 0
        for story in stories:
            for seed in SEEDS[: 20 // len(stories) or 1]:
                order = np.random.default_rng([seed, int(story)]).permutation(len(posts))
                new = [posts[index] for index in order if labels[index] == story][:30]
                rest = [posts[index] for index in order if labels[index] != story]
                tracker = Tracker(seed=seed)
                for start in range(970, min(len(rest) - 999, 3970), 1000):
                    tracker.update(rest[start : start + 1000])
                first_new = tracker.next_id
                found = tracker.update(new + rest[:970]).assigned
                born = Counter(topic for topic in found[:30] if topic and topic >= first_new)
                trials += 1
                if not any(15 <= size >= found.count(topic) / 2 for topic, size in born.items()):
                    missed[story] += 1
        print(f"{name:15} found {trials - missed.total()} of {trials}; missed {dict(missed)}")


def coherence(data: Path) -> None:
    """The paper's comparison: UMass of each topic's top five words, at 50 topics in 8 slices."""
    for name in "crisis_tweets", "ru_telegram_news":
        posts, _ = read(data / "streams" / f"{name}.jsonl")
        slices = cut(posts[-len(posts) // 4 :] if QUICK else posts, 8)
        texts = [{tuple(words(post.text)) for post in part} for part in slices]
        for model in MODELS:
            by_seed, start = [], time.process_time()
            for seed in SEEDS[:1] if QUICK else SEEDS:
                tracker, by_slice = Tracker(model, 50, seed), []
                for part, distinct in zip(slices, texts, strict=True):
                    topics = tracker.update(part).topics
                    tops = [[word for word, _ in topic.words[:5]] for topic in topics]
                    by_slice.append(
                        np.mean(umass([top for top in tops if len(top) == 5], distinct))
                    )
                by_seed.append(np.mean(by_slice))
            spent = (time.process_time() - start) / len(by_seed)
            print(f"{name:17} {model:8} UMass {np.mean(by_seed):6.2f} {spent:6.1f} s", flush=True)


def reading(data: Path) -> None:
    """Fifty topics at random from each stream run by the hour, to be read and named."""
    for name in "ru_telegram_news", "zh_weibo_titles":
        posts, _ = read(data / "streams" / f"{name}.jsonl")
        tracker, last, sizes, peaks = Tracker(), 0, Counter(), {}
        for hour, part in groupby(posts, lambda post: int(post.time // 3600)):
            for topic in tracker.update(list(part), hour - last).topics:
                sizes[topic.id] += topic.posts
                if topic.posts >= peaks.get(topic.id, topic).posts:
                    peaks[topic.id] = topic
            last = hour
        print(f"{name}: {len(sizes)} topics hold {sizes.total() / len(posts):.0%} of the posts")
        for topic in np.random.default_rng(2).choice(list(sizes), 50, replace=False):
            print(f"{sizes[topic]:5}", *(word for word, _ in peaks[topic].words[:8]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clusters, stream, planted, race, coherence, reading)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    QUICK = arguments.quick
    for chosen in arguments.parts:
        parts[chosen](arguments.data)
