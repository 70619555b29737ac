"""The tracker: cleans a slice of posts, fits a model to it, and keeps the topics' ids."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_intdigest

from emberwatch_models.errors import UserError
from emberwatch_models.topics.corpus import Corpus
from emberwatch_models.topics.fit import Fit
from emberwatch_models.topics.inheritance import Inheritance
from emberwatch_models.topics.ledger import Ledger
from emberwatch_models.topics.mixture import Mixture
from emberwatch_models.topics.portraits import portray
from emberwatch_models.topics.records import Document, Event, Slice, Topic
from emberwatch_models.topics.state import State, decode, encode

MODELS = ("default", "olda", "obtm", "btot")
_MOST_TOPICS = 2000
_PAPER_TOPICS = 50
# Ageing passes over all that is remembered, so small slices share one pass.
_AGE_AFTER_SLICES = 24
_AGE_AFTER_POSTS = 200


def word_hash(word: str) -> int:
    """Names a word to `Tracker.redact` without spelling it. It fits a signed 64-bit column."""
    return xxh3_64_intdigest(word.encode()) >> 1


class Tracker:
    """Follows topics through a stream, a slice at a time.

    The same slices give the same result, whatever the cores and across `dump` and `restore`.
    `topics` is the most topics alive at once; without it the default model finds the number
    itself, and the others take 50. Ids count up from `first_id` and are never used twice.
    """

    def __init__(
        self, model: str = "default", topics: int | None = None, seed: int = 0, first_id: int = 1
    ) -> None:
        if topics is not None and not 1 <= topics <= _MOST_TOPICS:
            raise UserError(f"the number of topics must be from 1 to {_MOST_TOPICS}, not {topics}")
        self._state = State(seed % 2**63, Ledger(first_id))
        match model:
            case "default":
                self._state.mixture = Mixture(topics)
            case "olda" | "obtm" | "btot":
                self._state.inheritance = Inheritance(model, topics or _PAPER_TOPICS)
            case _:
                raise UserError(f"there is no topic model {model!r}: use {', '.join(MODELS)}")

    @property
    def next_id(self) -> int:
        """The id that the next new topic will get."""
        return self._state.ledger.next_id

    @property
    def _model(self) -> Mixture | Inheritance:
        model = self._state.mixture or self._state.inheritance
        assert model is not None
        return model

    def update(self, documents: Sequence[Document], elapsed: int = 1) -> Slice:
        """Takes the next slice, `elapsed` slices after the last one."""
        if elapsed < 0:
            raise ValueError(f"slices must come in order, but elapsed is {elapsed}")
        state = self._state
        state.now += elapsed
        events = self._age() if state.now - state.aged_at >= _AGE_AFTER_SLICES else []

        posts = state.boilerplate.strip(documents)
        corpus = state.vocabulary.read(posts, [document.time for document in documents])
        del posts
        if not len(corpus):
            return replace(_unsorted(documents), events=tuple(events))
        random = np.random.default_rng([state.seed, state.now])
        fit = self._model.fit(corpus, state.vocabulary, state.now, random)
        for gone, into in fit.merged:
            events += state.ledger.merge(gone, into)
        events += state.ledger.end(fit.ended)
        result = self._report(fit, corpus) if len(fit.profiles.topics) else _unsorted(documents)
        events += result.events

        state.unaged_posts += len(corpus)
        if state.unaged_posts >= _AGE_AFTER_POSTS:
            events += self._age()
        return replace(result, events=tuple(events))

    def _report(self, fit: Fit, corpus: Corpus) -> Slice:
        ledger = self._state.ledger
        portraits, closeness = portray(fit, corpus, self._state.vocabulary)
        # Reposts count toward a topic's strength. The last place is for documents with no words.
        places = corpus.distinct % (len(corpus) + 1)
        _, first, copies = np.unique(places, return_index=True, return_counts=True)
        sized = [(int(copies[portrait.posts].sum()), portrait) for portrait in portraits]
        sized.sort(key=lambda pair: -pair[0])
        events = ledger.observe([(one.key, one.words, len(one.posts)) for _, one in sized])

        ids = np.full(len(corpus) + 1, None)
        topics = []
        for posts, portrait in sized:
            ids[portrait.posts] = topic_id = ledger.stories[portrait.key].id
            typical = tuple(first[portrait.typical].tolist())
            words = tuple(portrait.words.items())
            topics.append(Topic(topic_id, words, posts, posts / len(places), typical))
        fits = np.append(closeness, 0)[places]
        return Slice(ids[places].tolist(), fits.tolist(), tuple(topics), tuple(events))

    def _age(self) -> list[Event]:
        state, model = self._state, self._model
        slices = state.now - state.aged_at
        state.aged_at, state.unaged_posts = state.now, 0
        ended = model.age(slices, state.now)
        self._forget_words(slices)
        return state.ledger.end(ended)

    def _forget_words(self, slices: int) -> None:
        model, vocabulary = self._model, self._state.vocabulary
        needed = np.bincount(model.counts.words, minlength=len(vocabulary.words)) > 0
        new_ids = vocabulary.forget(slices, needed)
        model.counts = replace(model.counts, words=new_ids[model.counts.words])

    def redact(self, erased: Mapping[int, int]) -> None:
        """Forgets the words that only erased posts used.

        `erased` maps the `word_hash` of each word of those posts to how many of them used it.
        0 is for expired posts, whose uses stay: their word goes only if no second post used it.
        """
        model, vocabulary = self._model, self._state.vocabulary
        lost = np.array([erased.get(word_hash(word), -1) for word in vocabulary.words], np.float32)
        vocabulary.uses = np.maximum(vocabulary.uses - np.maximum(lost, 0), 0)
        gone = (lost > 0) & (vocabulary.uses <= 0.5) | (lost == 0) & (vocabulary.uses <= 1)
        vocabulary.uses[gone] = 0
        model.counts = model.counts[~gone[model.counts.words]]
        self._forget_words(0)
        known = set(vocabulary.words)
        self._state.ledger.redact(lambda word: word not in known and word_hash(word) in erased)

    def dump(self) -> bytes:
        """All that `restore` needs to go on. It holds words and counts, but no text."""
        return encode(self._state)

    @classmethod
    def restore(cls, state: bytes) -> "Tracker":
        tracker = cls()
        tracker._state = decode(state)
        return tracker


def _unsorted(documents: Sequence[Document]) -> Slice:
    return Slice([None] * len(documents), [0.0] * len(documents), (), ())
