"""Making an alert's case from its posts: where, about what, by how many, and the best five."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import Connection, select

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.text import words
from emberwatch_stream.alerts import SEVERITIES, Alert, Case, Severity, Voices
from emberwatch_stream.analysis.series import PostQuery
from emberwatch_stream.store import bulk, posts, schema
from emberwatch_stream.store.posts import CONFIDENT, StoredMention, StoredPost

_EVIDENCE = 5
_WORDS = 8
_PLACES = 10
_WORD_SAMPLE = 200
_TEXT_HEAD = 2000
_SAME_TEXT = 0.8
_MOST = 0.7

Item = TypeVar("Item", bound=Hashable)


def load(connection: Connection, queries: Iterable[PostQuery]) -> list[StoredPost]:
    """The posts that these queries pick, in an order that does not depend on their arrival."""
    ids = {post for query in queries for post in connection.scalars(query)}
    found = posts.load(connection, bulk.among(connection, schema.posts.c.id, ids))
    return sorted(found, key=lambda post: (post.time, post.key))


def make(
    connection: Connection,
    alert: Alert,
    found: Sequence[StoredPost],
    groups: list[str],
    lexicon: Lexicon,
) -> Case:
    """The case that `found` makes about `groups`."""
    readable = [post for post in found if post.text is not None]
    bags = {post.id: _about(post) for post in readable}
    texts = Counter(bags[post.id] or post.text for post in readable)
    authors = Counter(post.author for post in found if post.author is not None)
    telling = _telling_words(connection, alert, list(bags.values()))[: 3 * _WORDS]
    slurs = lexicon.slurs_among(telling)
    return Case(
        groups=groups,
        regions=dict(commonest(post.region for post in found if post.region)[:_PLACES]),
        sources=dict(commonest(post.source for post in found if post.source)[:_PLACES]),
        words=[word for word in telling if word not in slurs][:_WORDS],
        evidence=evidence(alert, found, groups),
        posts=len(found),
        authors=len(authors),
        texts=len(texts),
        voices=_voices(len(found), authors, texts),
        calls_to_violence=sum(
            any(_violence(mention) >= CONFIDENT for mention in _aimed(post, groups))
            for post in found
        ),
    )


def severity(alert: Alert) -> Severity:
    """A large flare-up is a step up, and calls to violence are another. It never falls."""
    case = alert.case
    loud = case.voices in ("one_account", "one_text")
    large = alert.observed >= 50 and alert.observed >= 10 * alert.expected and not loud
    violent = case.calls_to_violence >= max(2, 0.05 * case.posts)
    mostly_violent = case.calls_to_violence >= max(10, 0.3 * case.posts) and not loud
    level = min(large + violent + mostly_violent, len(SEVERITIES) - 1)
    return max(SEVERITIES[level], alert.severity, key=SEVERITIES.index)


def commonest(items: Iterable[Item]) -> list[tuple[Item, int]]:
    return sorted(Counter(items).items(), key=lambda pair: (-pair[1], str(pair[0])))


def bag(text: str) -> frozenset[str]:
    return frozenset(words(text[:_TEXT_HEAD]))


def _aimed(post: StoredPost, groups: Collection[str]) -> list[StoredMention]:
    return [mention for mention in post.mentions if mention.group_id in groups] or post.mentions


def _violence(mention: StoredMention) -> float:
    return mention.labels.get("violence", 0.0)


def _about(post: StoredPost) -> frozenset[str]:
    """A post's words, less the names of groups, which say nothing of what it is about."""
    text = str(post.text)[:_TEXT_HEAD]
    for mention in post.mentions:
        for start, end in mention.spans or ():
            text = text[:start] + " " * len(text[start:end]) + text[end:]
    return bag(text)


def _telling_words(
    connection: Connection, alert: Alert, bags: Sequence[frozenset[str]]
) -> list[str]:
    """Words that are common in the flare-up, and were not just before it."""
    column = schema.posts.c
    earlier = select(column.text).where(column.time < alert.started_at, column.text.is_not(None))
    earlier = earlier.order_by(column.time.desc(), column.key).limit(_WORD_SAMPLE)
    usual = [bag(text) for text in connection.scalars(earlier)]
    before = Counter(word for held in usual for word in held)
    during = Counter(word for held in bags for word in held)

    def weight(word: str) -> float:
        rise = during[word] / len(bags) / ((before[word] + 0.5) / (len(usual) + 1))
        return during[word] * math.log1p(rise)

    # A word of one post alone would outlive that post's erasure.
    shared = [word for word, count in during.items() if count > 1]
    return sorted(shared, key=lambda word: (-weight(word), word))


def evidence(alert: Alert, found: Sequence[StoredPost], groups: Collection[str]) -> list[int]:
    """The surest posts, from different people and in different words as far as there are any."""
    readable = {post.id: post for post in found if post.text is not None}
    about = cache(lambda post_id: _about(readable[post_id]))

    def strength(post: StoredPost) -> float:
        aimed = _aimed(post, groups)
        hostile = max(mention.hostile + _violence(mention) for mention in aimed)
        conflict = post.labels.get("conflict", 0.0)
        return 2 * conflict + hostile / 2 if alert.kind == "conflict" else hostile

    def repeats(post: StoredPost, other: StoredPost) -> bool:
        ours, theirs = about(post.id), about(other.id)
        return post.text == other.text or len(ours & theirs) > _SAME_TEXT * len(ours | theirs)

    ranked = sorted(readable.values(), key=strength, reverse=True)
    chosen: list[StoredPost] = []
    for new_author, new_text in ((True, True), (False, True), (False, False)):
        for post in ranked:
            if len(chosen) < _EVIDENCE and not any(
                post is other
                or (new_author and post.author is not None and post.author == other.author)
                or (new_text and repeats(post, other))
                for other in chosen
            ):
                chosen.append(post)
    return [post.id for post in chosen]


def _voices(size: int, authors: Counter[Any], texts: Counter[Any]) -> Voices:
    loudest = [count for _, count in authors.most_common(3)]
    if sum(loudest[:1]) >= _MOST * size > 1:
        return "one_account"
    if max(texts.values(), default=0) >= _MOST * size > 1:
        return "one_text"
    if authors.total() < size / 2 or not size:
        return "unknown"
    return "few_accounts" if sum(loudest) >= _MOST * size and size > 2 * len(loudest) else "crowd"
