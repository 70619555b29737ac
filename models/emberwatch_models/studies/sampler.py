"""Runs any of tomotopy's samplers on a corpus, and reads the result in the corpus's word ids.

It uses one thread, because with more tomotopy's result depends on their timing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Options, normalised, thinned
from emberwatch_models.studies.weighting import placed
from emberwatch_models.topics.arrays import Floats, Ints

# A sampler keeps a count by topic for each document, and visits each token hundreds of times.
# Past these sizes it learns from a random sample, and infers the topics of the rest.
MOST_DOCUMENTS, MOST_TOKENS = 200_000, 4_000_000
_BATCH = 5000
_SWEEPS_A_STEP = 10
_INFERENCE_SWEEPS = 20


class Sampler:
    """A tomotopy model, trained on construction.

    `about` gives what the model takes with a document besides its words, by the document's index.
    """

    def __init__(
        self,
        model: Any,
        corpus: Corpus,
        options: Options,
        sweeps: int,
        about: Callable[[int], Mapping[str, object]] = lambda document: {},
    ) -> None:
        self._model, self._corpus, self._options, self._about = model, corpus, options, about
        order = np.random.default_rng(options.seed).permutation(corpus.worded)
        fitting = int(corpus.lengths[order].cumsum().searchsorted(MOST_TOKENS)) + 1
        self._learnt = np.sort(order[: min(fitting, MOST_DOCUMENTS)])
        self._rest = np.setdiff1d(order, self._learnt)
        self._training = 1 / (1 + len(self._rest) * _INFERENCE_SWEEPS / len(self._learnt) / sweeps)
        self.settings = {"sweeps": sweeps, "sampled_documents": len(self._learnt)}

        for document, words in zip(self._learnt.tolist(), corpus.take(self._learnt), strict=True):
            model.add_doc(words, **about(document))
        for done in range(_SWEEPS_A_STEP, sweeps + 1, _SWEEPS_A_STEP):
            model.train(_SWEEPS_A_STEP, workers=1)
            options.progress(done / sweeps * self._training)
        ids = {word: number for number, word in enumerate(corpus.words)}
        self._columns = np.array([ids[word] for word in model.used_vocabs])

    def topic_words(self, topics: Iterable[int]) -> Floats:
        own = np.array([self._model.get_topic_word_dist(topic) for topic in topics])
        rows = np.zeros((len(own), len(self._corpus.words)), np.float32)
        rows[:, self._columns] = own
        return normalised(rows)

    def document_topics(
        self, weights: Callable[[Any], Floats] = lambda document: document.get_topic_dist()
    ) -> csr_array:
        """`weights` reads the dense topic weights from one of tomotopy's documents."""
        rows, parts, learnt = [self._learnt], [], map(weights, self._model.docs)
        while batch := list(islice(learnt, _BATCH)):
            parts.append(thinned(np.array(batch)))
        for numbers, documents in self._inferred(self._corpus, self._rest):
            rows.append(numbers)
            parts.append(thinned(np.array([weights(document) for document in documents])))
            left = 1 - self._rest.searchsorted(numbers[-1], "right") / len(self._rest)
            self._options.progress(1 - float(left) * (1 - self._training))
        return placed(parts, rows, len(self._corpus))

    def infer(self, unseen: Corpus) -> Floats:
        """For a model that takes nothing with a document but its words."""
        weights = np.zeros((len(unseen), self._model.k), np.float32)
        for numbers, documents in self._inferred(unseen, np.arange(len(unseen))):
            weights[numbers] = [document.get_topic_dist() for document in documents]
        return weights

    def _inferred(self, corpus: Corpus, wanted: Ints) -> Iterator[tuple[Ints, list[Any]]]:
        """Batches of documents with their indices, less those with no word that the model knows."""
        known = np.zeros(len(corpus.words), np.bool_)
        known[self._columns] = True
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            part = corpus.take(batch)
            part = part.with_tokens(known[part.tokens])
            documents = [
                self._model.make_doc(words, **self._about(number))
                for number, words in zip(batch.tolist(), part, strict=True)
                if words
            ]
            if documents:
                self._model.infer(documents, _INFERENCE_SWEEPS, workers=1)
                yield batch[part.lengths > 0], documents
