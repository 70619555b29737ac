"""TF-IDF, and the sparse-matrix idioms of the models that start from it."""

import numpy as np
from scipy.sparse import csr_array, vstack

from emberwatch_models.studies.corpus import histogram
from emberwatch_models.studies.model import top_words
from emberwatch_models.topics.arrays import Floats, Ints, offsets_of, owners_of


def tfidf(counts: csr_array, emphasis: Floats | None = None) -> csr_array:
    """Rows of unit length: (1 + log count) times smoothed IDF, times each word's `emphasis`."""
    holders = histogram(counts.indices, counts.shape[1])
    by_word = 1 + np.log((1 + counts.shape[0]) / (1 + holders))
    if emphasis is not None:
        by_word *= emphasis
    weights = counts.copy()
    weights.data = (1 + np.log(counts.data)) * by_word.astype(np.float32)[counts.indices]
    weights.eliminate_zeros()
    return with_unit_rows(weights)


def with_unit_rows(matrix: csr_array, power: int = 2) -> csr_array:
    """Rows scaled so that their entries to this power sum to 1. No stored entry may be zero."""
    sizes = (matrix.power(power).sum(axis=1) ** (1 / power)).astype(np.float32)
    scaled = matrix.data.astype(np.float32) / sizes.repeat(np.diff(matrix.indptr))
    return csr_array((scaled, matrix.indices, matrix.indptr), shape=matrix.shape)


def drop_faint(matrix: csr_array, share: float) -> None:
    """Removes the entries that are under this share of their row's largest."""
    best = matrix.max(axis=1).toarray().ravel()
    matrix.data[matrix.data < share * best[owners_of(matrix.indptr)]] = 0
    matrix.eliminate_zeros()


def strongest(rows: Floats, count: int) -> csr_array:
    """Each dense row's largest positive entries."""
    best = [np.sort(ids) for ids in top_words(rows, count)]
    offsets, columns = offsets_of(np.array([len(ids) for ids in best])), np.concatenate(best)
    return csr_array((rows[owners_of(offsets), columns], columns, offsets), shape=rows.shape)


def placed(parts: list[csr_array], rows: list[Ints], height: int) -> csr_array:
    """The parts' rows, in turn, as these rows of one matrix. Its other rows are empty."""
    found = vstack(parts, format="coo")
    places = (np.concatenate(rows)[found.row], found.col)
    return csr_array((found.data, places), shape=(height, found.shape[1]))
