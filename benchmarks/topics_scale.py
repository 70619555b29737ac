"""The topic tracker on very large and very small slices of generated posts.

python -m benchmarks.topics_scale day|hour|year

day:  the Online-BTOT paper's 680,000 short posts in one slice, at 50 topics
hour: three slices of 100,000 posts about 300 stories, with no number of topics given
year: 8,760 slices of 0 to 5 posts, about stories that each last a few weeks
"""

import argparse
import resource
import time

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from emberwatch_models.topics import Document, Tracker

VOCABULARY = 100_000


def generate(stories: np.ndarray, random: np.random.Generator) -> list[Document]:
    """Posts of 6 to 18 words: half from their story's 300, half from the language, both Zipfian."""

    def zipf(size: int) -> np.ndarray:
        return (size ** random.random((len(stories), 18))).astype(np.int64)

    own = (stories[:, None] * 7919 + zipf(300) * 104_729) % VOCABULARY
    chosen = np.where(random.random(own.shape) < 0.5, own, zipf(VOCABULARY))
    lengths = random.integers(6, 19, len(stories))
    return [
        Document(" ".join([f"w{word}" for word in row[:length].tolist()]))
        for row, length in zip(chosen, lengths, strict=True)
    ]


def large(slices: int, posts: int, stories: int, topics: int | None) -> None:
    random, tracker = np.random.default_rng(0), Tracker(topics=topics)
    for _ in range(slices):
        labels = (stories * random.random(posts) ** 2).astype(np.int64)
        documents = generate(labels, random)
        wall, cpu = time.perf_counter(), time.process_time()
        found = tracker.update(documents)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        nmi = normalized_mutual_info_score(labels, [topic or 0 for topic in found.assigned])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"{wall:.1f} s wall, {cpu:.1f} s CPU, peak {peak} MB, NMI {nmi:.3f}, "
            f"{len(found.topics)} topics, state {len(tracker.dump()) // 1000} kB"
        )


def year() -> None:
    random, tracker = np.random.default_rng(0), Tracker()
    for quarter in range(4):
        spent = placed = total = 0
        for hour in range(2190 * quarter, 2190 * (quarter + 1)):
            documents = generate(hour // 100 + random.integers(5, size=random.integers(6)), random)
            start = time.process_time()
            found = tracker.update(documents)
            spent += time.process_time() - start
            placed += sum(topic.posts for topic in found.topics)
            total += len(documents)
        start = time.process_time()
        state = tracker.dump()
        dumped = time.process_time()
        tracker = Tracker.restore(state)
        print(
            f"quarter {quarter + 1}: {spent / 2.19:.2f} ms a slice, {placed / total:.0%} placed, "
            f"{tracker.next_id - 1} ids for {hour // 100 + 5} stories, state {len(state) // 1000} "
            f"kB, dump {1000 * (dumped - start):.1f} ms, "
            f"restore {1000 * (time.process_time() - dumped):.1f} ms"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["day", "hour", "year"])
    part = parser.parse_args().part
    # Compiling, or loading compiled code, is not part of a slice's cost.
    Tracker().update(generate(np.arange(200) % 4, np.random.default_rng(1)))
    if part == "day":
        large(1, 680_000, 50, 50)
    elif part == "hour":
        large(3, 100_000, 300, None)
    else:
        year()
