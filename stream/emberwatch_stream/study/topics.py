"""A fitted model's topics as a report shows them: ranked, measured and tied to posts and groups."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models import measures
from emberwatch_models.studies.model import TRACE, Fit, top_words
from emberwatch_models.studies.relevance import Relevance, relevance
from emberwatch_models.topics.arrays import Floats, Ints, largest
from emberwatch_stream.study.archive import Archive

ERAS = 6
_WORDS, _KEYWORDS, _CANDIDATE_WORDS = 30, 8, 100
_TYPICAL, _CANDIDATE_POSTS, _EXCERPT = 3, 30, 500
_ORDER = ("ethnic", "international", "other")
# Handles, VK's "[id1|Name]", Reddit's "u/name", addresses, links and phone numbers name people.
_PERSONAL = re.compile(
    r"\[(?:id|club|public)\d+\|[^\]]{0,80}\]|(?:https?://|www\.|(?:t\.me|vk\.com)/)[!-(*-~]+"
    r"|[A-Za-z0-9._+-]{0,64}@[\w-]+(?:[.@][A-Za-z0-9-]+)*|(?<![\w/])/?u/[\w-]+"
    r"|(?<!\d)(?:\+\d(?:[ ()-]{0,2}\d){8,13}|8[ (-]{0,2}\d{3}(?:[ )-]{0,2}\d){7}|1\d{10})(?!\d)"
)


class Example(NamedTuple):
    post_id: str
    time: int
    text: str
    """Its opening, with no handles or links."""
    harsh: bool


@dataclass(frozen=True)
class TopicPortrait:
    """Amounts are posts, each counted by the topic's weight in it."""

    number: int
    """Its rank from 1: ethnic topics by relevance, then international ones, then others by size."""
    index: int
    """Its row in the fit."""
    relevance: Relevance
    words: list[tuple[str, float]]
    coherence: tuple[float, float, float]
    parent: int | None
    pinned: str | None
    background: bool
    posts: float
    naming: float
    hostile: float
    conflict: float
    by_period: Floats
    by_region: Floats
    by_group: Floats
    keywords: list[list[str]]
    """For each of the timeline's eras."""
    examples: list[Example]


def portraits(archive: Archive, fit: Fit) -> list[TopicPortrait]:
    corpus, pairs = archive.corpus, archive.pairs

    def amounts(keys: Ints, size: int, posts: Ints | None = None) -> Floats:
        found: Floats = (archive.by_document(keys, size, posts) @ fit.document_topics).toarray().T
        return found

    def among(posts: Ints) -> list[float]:
        found: list[float] = amounts(np.zeros(len(posts), np.int64), 1, posts)[:, 0].tolist()
        return found

    sizes = among(np.arange(len(archive.documents)))
    naming, hostile, conflict = (
        among(archive.posts_that(name)) for name in ("posts", "hostile", "conflict")
    )
    by_period = amounts(archive.periods, len(archive.timeline))
    by_region = amounts(archive.region_of, len(archive.regions))
    by_group = amounts(pairs.groups, len(archive.groups), pairs.posts)
    tops, relevant = fit.top_words(_CANDIDATE_WORDS, TRACE), relevance(fit, corpus)
    coherence = np.array(measures.coherence([top[:10] for top in tops], corpus.counts)).T.tolist()
    keywords, examples = _keywords(archive, fit, tops), _examples(archive, fit, tops)

    def rank(topic: int) -> tuple[int, float, float]:
        found = relevant[topic]
        return _ORDER.index(found.subject), -found.score * (found.subject != "other"), -sizes[topic]

    shown = [t for t in range(len(fit)) if sizes[t] > 0 or t in fit.parents.values()]
    numbers = {topic: number for number, topic in enumerate(sorted(shown, key=rank), 1)}
    return [
        TopicPortrait(
            number=number,
            index=t,
            relevance=relevant[t],
            words=[(corpus.words[w], float(fit.topic_words[t, w])) for w in tops[t][:_WORDS]],
            coherence=tuple(coherence[t]),
            parent=numbers.get(fit.parents.get(t, -1)),
            pinned=fit.labels.get(t),
            background=t in fit.background,
            posts=sizes[t],
            naming=naming[t],
            hostile=hostile[t],
            conflict=conflict[t],
            by_period=by_period[t],
            by_region=by_region[t],
            by_group=by_group[t],
            keywords=[era[t] for era in keywords],
            examples=examples[t],
        )
        for t, number in numbers.items()
    ]


def _keywords(archive: Archive, fit: Fit, tops: list[Ints]) -> list[list[list[str]]]:
    """By era, then topic: the model's own words for then, or those of its words most used then."""
    corpus, found = archive.corpus, []
    for era in archive.timeline.eras(ERAS):
        if fit.words_over_time:
            nothing = csr_array(fit.topic_words.shape, dtype=np.float32)
            rows = sum(fit.words_over_time[era.start : era.stop], nothing).toarray()
            best = top_words(rows, _KEYWORDS)
        else:
            posts = (archive.periods >= era.start) & (archive.periods < era.stop)
            documents = np.unique(archive.documents[posts])
            rows = (fit.document_topics[documents].T.tocsr() @ corpus.counts[documents]).toarray()
            best = []
            for top, row, weights in zip(tops, rows, fit.topic_words, strict=True):
                # The root keeps out common words, which merely stand in the topic's posts.
                order = largest(row[top] * np.sqrt(weights[top]), _KEYWORDS)
                best.append(top[order][row[top[order]] >= 1])
        found.append([[corpus.words[word] for word in words] for words in best])
    return found


def _examples(archive: Archive, fit: Fit, tops: list[Ints]) -> list[list[Example]]:
    """Posts that are mostly of the topic, use its top words, and are unlike each other."""
    corpus, by_topic = archive.corpus, fit.document_topics.tocsc()
    first_posts = np.unique(archive.documents, return_index=True)[1]
    harsh = np.zeros(len(corpus), np.bool_)
    harsh[archive.documents[archive.posts_that("hostile", "slurs", "violence")]] = True
    lengths = corpus.lengths
    readable = np.minimum(lengths / 12, 1) * np.minimum(80 / np.maximum(lengths, 1), 1) ** 0.3
    found = []
    for topic, top in enumerate(tops):
        span = slice(*by_topic.indptr[topic : topic + 2])
        documents, best = by_topic.indices[span], set(top[:15].tolist())
        worth = by_topic.data[span] * readable[documents]
        candidates = []
        for place in largest(worth, _CANDIDATE_POSTS).tolist():
            document = int(documents[place])
            bag = set(corpus.tokens[slice(*corpus.offsets[document : document + 2])][:60].tolist())
            candidates.append((-worth[place] * (1 + len(bag & best)), document, bag))
        chosen: dict[int, set[int]] = {}
        for _, document, bag in sorted(candidates):
            unlike = all(len(bag & other) <= len(bag | other) / 2 for other in chosen.values())
            if unlike and len(chosen) < _TYPICAL:
                chosen[document] = bag
        found.append([_example(archive, int(first_posts[d]), bool(harsh[d])) for d in chosen])
    return found


def _example(archive: Archive, post: int, harsh: bool) -> Example:
    identity, text = archive.post(post)
    text = " ".join(_PERSONAL.sub("[…]", text[: 4 * _EXCERPT]).split())
    opening = text if len(text) <= _EXCERPT else text[:_EXCERPT].rstrip() + "…"
    return Example(identity, int(archive.times[post]), opening, harsh)
