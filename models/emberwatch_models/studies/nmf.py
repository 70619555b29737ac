"""Non-negative matrix factorisation at each of a range of ranks.

scikit-learn solves each rank from nothing. Here a rank starts from the one below, with one more
NNDSVD component (Boutsidis and Gallopoulos 2008), and a few rounds of coordinate descent settle it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.kernels import fast_kernel
from emberwatch_models.studies.lsi import main_axes
from emberwatch_models.topics.arrays import Floats, Ints

_MOST_ROUNDS = 100
_TOLERANCE = 2e-4
_LANES = 8


def factorise(matrix: csr_array, ranks: range, seed: int) -> Iterator[Floats]:
    """The topics at each rank, as rows of unit length. A poor matrix may give fewer topics."""
    transposed = matrix.T.tocsr()
    axes = main_axes(matrix, ranks[-1], seed, rounds=3)
    shares, topics = (np.zeros((size, 0), np.float32) for size in matrix.shape)
    done = 0
    for rank in range(min(ranks[0], len(axes)), len(axes) + 1):
        shares, topics = _padded(shares, rank), _padded(topics, rank)
        topics[:, done:rank] = np.maximum(axes[done:rank].T, 0)
        done, before = rank, 0.0
        for _ in range(_MOST_ROUNDS):
            _solve(matrix, topics, shares, 2)
            explained = _solve(transposed, shares, topics, 2)
            if explained - before < _TOLERANCE * explained:
                break
            before = explained
        lengths = np.linalg.norm(topics, axis=0)
        yield (topics[:, lengths > 0] / lengths[lengths > 0]).T


def project(matrix: csr_array, topics: Floats) -> Floats:
    """By row, then topic: the non-negative weights that best rebuild the row."""
    shares = _padded(np.zeros((matrix.shape[0], 0), np.float32), len(topics))
    _solve(matrix, _padded(topics.T, len(topics)), shares, 20)
    return shares[:, : len(topics)]


def _padded(factor: Floats, rank: int) -> Floats:
    """With columns of zeros up to a whole number of SIMD registers."""
    wider = np.zeros((len(factor), -(-rank // _LANES) * _LANES), np.float32)
    wider[:, : factor.shape[1]] = factor
    return wider


def _solve(matrix: csr_array, fixed: Floats, free: Floats, passes: int) -> float:
    """Improves `free` in place, and tells how much of the matrix's squared norm is explained."""
    entries = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False))
    gram = fixed.T @ fixed
    return float(
        _descend(*entries, matrix.data, fixed, gram, free, passes, *np.empty_like(gram[:2]))
    )


@fast_kernel
def _descend(
    offsets: Ints,
    columns: Ints,
    values: Floats,
    fixed: Floats,
    gram: Floats,
    free: Floats,
    passes: int,
    target: Floats,
    slope: Floats,
) -> float:
    width, explained = len(gram), 0.0
    for row in range(len(free)):
        for k in range(width):
            target[k] = 0
        for entry in range(offsets[row], offsets[row + 1]):
            column, value = np.uint32(columns[entry]), values[entry]
            for k in range(width):
                target[k] += value * fixed[column, k]
        for k in range(width):
            slope[k] = target[k]
        for j in range(width):
            value = free[row, j]
            if value > 0:
                for k in range(width):
                    slope[k] -= value * gram[j, k]
        for _ in range(passes):
            for j in range(width):
                # Most weights are zero and stay so, which costs only this test.
                if gram[j, j] > 0 and (slope[j] > 0 or free[row, j] > 0):
                    step = max(slope[j] / gram[j, j], -free[row, j])
                    free[row, j] += step
                    for k in range(width):
                        slope[k] -= step * gram[j, k]
        for k in range(width):
            explained += free[row, k] * (target[k] + slope[k])
    return explained
