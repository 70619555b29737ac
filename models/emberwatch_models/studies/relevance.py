"""How far each topic is about peoples, and whether it is about states instead.

Topics on ethnicity are led by the names of peoples ("Turks"), and topics on international
relations by countries and their adjectives ("Turkey", "Turkish").
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import TRACE, Fit

Subject = Literal["ethnic", "international", "other"]

_TOP = 20
_NOTICEABLE = 0.04
_MOSTLY = 0.6
PERSONAL = 0.25
"""A word counts as the name of a people from this personal share up."""


@dataclass(frozen=True)
class Relevance:
    subject: Subject
    score: float
    """From 0 to 1: the share of the top words' weight that names peoples. Adjectives count for a
    quarter and countries for a tenth."""
    groups: tuple[str, ...]
    """Those that the top words name as peoples, most weighty first."""


def relevance(fit: Fit, corpus: Corpus) -> list[Relevance]:
    personal = personal_shares(corpus)
    naming = (corpus.mentions.sign().T @ fit.document_topics).toarray()
    devoted = naming.max(axis=0, initial=0) > _MOSTLY * fit.document_topics.sum(axis=0)
    found = []
    for topic, top in enumerate(fit.top_words(_TOP, TRACE)):
        row = fit.topic_words[topic]
        peoples: dict[str, float] = {}
        states = set()
        adjectives = countries = 0.0
        for word, weight in zip(top.tolist(), (row[top] / row[top].sum()).tolist(), strict=True):
            group, kind = corpus.ethnic.get(word, ("", None))
            if kind == "country":
                countries += weight
            elif kind:
                adjectives += weight * (1 - personal[word])
            if personal.get(word, 0) >= PERSONAL:
                peoples[group] = peoples.get(group, 0) + weight * personal[word]
            elif kind:
                states.add(group)
        people = sum(peoples.values())
        subject: Subject = "other"
        if people >= max(_NOTICEABLE, countries + adjectives / 2):
            subject = "ethnic"
        # One country alone is as likely the writers' own.
        elif countries + adjectives >= _NOTICEABLE and len(states | set(peoples)) > 1:
            subject = "international"
        # A name of two words, or a rare spelling, is in the topic's posts but not among its words.
        elif countries + adjectives < _NOTICEABLE and devoted[topic]:
            subject = "ethnic"
        score = people + adjectives / 4 + countries / 10
        named = sorted(peoples, key=peoples.__getitem__, reverse=True)
        found.append(Relevance(subject, score, tuple(named)))
    return found


def personal_shares(corpus: Corpus) -> dict[int, float]:
    """For each name or adjective, the share of its documents in which people of its group are
    meant. "Russian" may be a person or a car, and only the dictionary, in context, can tell."""
    words = [word for word, (_, kind) in corpus.ethnic.items() if kind != "country"]
    holding = corpus.counts[:, np.array(words, np.int32)].sign()
    together = (holding.T @ corpus.mentions.sign()).toarray()
    columns = {group: column for column, group in enumerate(corpus.groups)}
    shares = dict.fromkeys(words, 0.0)
    for row, word in enumerate(words):
        if (column := columns.get(corpus.ethnic[word][0])) is not None:
            shares[word] = float(together[row, column]) / max(int(corpus.holders[word]), 1)
            if corpus.ethnic[word][1] == "adjective":
                shares[word] /= 2
    return shares
