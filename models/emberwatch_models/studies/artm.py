"""ARTM with subject and background topics (Apishev, Koltcov, Koltsova, Nikolenko, Vorontsov 2016).

Subject topics are drawn toward the names of peoples, and kept sparse and unlike each other.
Background topics are kept from those names, and take the rest of the corpus.
"""

from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.studies import em, founding
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, usual_topics
from emberwatch_models.studies.relevance import PERSONAL, personal_shares
from emberwatch_models.topics.arrays import Ints

_SUBJECT_SHARE = 250 / 400
_DOCUMENTS_A_SUBJECT = 15


@dataclass(frozen=True)
class Weights:
    """The paper's eight coefficients, τ1 to τ8 in order, in tokens of the whole corpus."""

    seeds_into_subjects: float
    seeds_out_of_background: float
    background_in_documents: float
    subjects_out_of_documents: float
    subjects_apart: float
    background_smoothing: float
    ethnonym_modality: float
    ethnonyms_apart: float

    @classmethod
    def suiting(cls, corpus: Corpus, subjects: int, topics: int) -> "Weights":
        """Each is set against the counts that it acts on, so one choice holds at any size."""
        lengths = corpus.lengths
        relevant = relevant_documents(corpus)
        usual = float(np.median(lengths[lengths > 0]))
        words_a_subject = float(lengths[relevant].sum()) / subjects
        modality = usual / 3
        return cls(
            seeds_into_subjects=0.01 * words_a_subject / max(len(seed_words(corpus)), 1),
            seeds_out_of_background=len(corpus.tokens) * max(modality, 1),
            background_in_documents=em.usual_alpha(topics - subjects),
            subjects_out_of_documents=min(usual / 50, 1),
            subjects_apart=5 * words_a_subject / subjects,
            background_smoothing=em.USUAL_BETA,
            ethnonym_modality=modality,
            ethnonyms_apart=0.2 * modality * corpus.mentions.nnz / subjects**2,
        )

    def regularisers(self, corpus: Corpus, subjects: int, topics: int) -> em.Regularisers:
        """Background topics come first."""
        subject = np.arange(topics) >= topics - subjects
        seeded = np.zeros(len(corpus.words), np.int32)
        seeded[seed_words(corpus)] = 1
        any_word = np.where(subject, 0, self.background_smoothing)
        seed = np.where(subject, self.seeds_into_subjects, -self.seeds_out_of_background)
        words = em.Modality(
            seeded, np.array([any_word, any_word + seed]), subject * self.subjects_apart
        )
        prior = np.where(subject, -self.subjects_out_of_documents, self.background_in_documents)
        if not corpus.mentions.nnz or corpus.chosen_seeds:
            return em.Regularisers(words, prior)
        groups = em.Modality(
            np.zeros(len(corpus.groups), np.int32), seed[None], subject * self.ethnonyms_apart
        )
        return em.Regularisers(words, prior, groups, self.ethnonym_modality)


def fit(corpus: Corpus, options: Options) -> Fit:
    topics = options.topics or usual_topics(corpus)
    relevant = relevant_documents(corpus)
    if topics == 1 or not len(relevant):
        # With nothing to look for, every topic is an ordinary, lightly smoothed one.
        return em.train(corpus, options, topics, em.Regularisers.smoothing(corpus, topics))
    subjects = subject_count(len(relevant), topics)
    weights = Weights.suiting(corpus, subjects, topics)
    # The paper's sparsing is the same in every document. Then the 99 posts in 100 that name nobody
    # drag most subject topics off their subject, so in those posts it is total here.
    rules = weights.regularisers(corpus, subjects, topics)
    rules = replace(rules, reserved=subjects, keys=seed_words(corpus))
    worded = corpus.worded
    others = np.setdiff1d(worded, relevant)
    anywhere = others if len(others) >= _DOCUMENTS_A_SUBJECT * (topics - subjects) else worded
    found = em.train(
        corpus,
        options,
        topics,
        rules,
        founders=[anywhere] * (topics - subjects) + _founders(corpus, relevant, subjects),
        favoured=relevant,
    )
    chosen = {name: float(f"{value:.4g}") for name, value in asdict(weights).items()}
    return replace(
        found,
        background=tuple(range(topics - subjects)),
        settings={**found.settings, "subject_topics": subjects, **chosen},
    )


def subject_count(relevant: int, topics: int) -> int:
    """The paper's share of the topics, unless too few documents could fill them."""
    wanted = min(round(topics * _SUBJECT_SHARE), relevant // _DOCUMENTS_A_SUBJECT)
    return min(max(wanted, 1), topics - 1)


def seed_words(corpus: Corpus) -> Ints:
    """The user's, or the names of peoples, less those that mostly mean something else here."""
    if corpus.chosen_seeds:
        return corpus.seeds
    shares = personal_shares(corpus)
    return np.array([word for word in corpus.seeds.tolist() if shares[word] >= PERSONAL], np.int32)


def relevant_documents(corpus: Corpus) -> Ints:
    """Those that hold one of the user's seed words, or without any, that name a group."""
    return np.flatnonzero((np.diff(_marks(corpus).indptr) > 0) & (corpus.lengths > 0))


def _marks(corpus: Corpus) -> csr_array:
    """By document, then what the study looks for: the user's seed words, or else groups."""
    return corpus.counts[:, corpus.seeds] if corpus.chosen_seeds else corpus.mentions


def _founders(corpus: Corpus, relevant: Ints, subjects: int) -> list[Ints]:
    """Starts each subject topic from one group's documents, giving the lesser groups a turn."""
    named = _marks(corpus)[relevant].tocsc()
    seats = founding.apportion(np.diff(named.indptr), subjects)
    return [relevant[named.indices[named.indptr[g] : named.indptr[g + 1]]] for g in seats]
