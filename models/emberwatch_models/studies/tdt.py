"""Topic detection and tracking (Allan et al. 1998): one pass of TF-IDF clustering in time order.

A post joins the event whose centroid is nearest, or is the first story of a new one. There is no
number of topics to choose. Without dates the posts are read in the order given.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, Unsuited, normalised
from emberwatch_models.studies.weighting import drop_faint, tfidf, with_unit_rows
from emberwatch_models.topics.arrays import Floats, Ints, largest

_THRESHOLD = 0.2
_BATCH = 128
_TRACKED = 2000
_FAINT = 0.03
_FEWEST_POSTS = 3
_MOST_EVENTS = 400


def fit(corpus: Corpus, options: Options) -> Fit:
    weights = tfidf(corpus.counts)
    worded = corpus.worded
    order = worded[corpus.times[worded].argsort(kind="stable")]
    events = _detect(weights, order, options)
    sizes = np.bincount(events)
    kept = np.sort(largest(sizes, min(_MOST_EVENTS, int((sizes >= _FEWEST_POSTS).sum()))))
    if not len(kept):
        raise Unsuited(f"tdt found no event that {_FEWEST_POSTS} posts tell of: try --model artm")
    members = _members(order, events, len(corpus))[:, kept]
    return Fit(
        normalised((members.T @ weights).toarray()),
        members,
        settings={"topics": len(kept), "first_stories": len(sizes), "threshold": _THRESHOLD},
    )


def _detect(weights: csr_array, order: Ints, options: Options) -> Ints:
    """The event of each post in `order`. Only the events last heard of are tracked."""
    events = np.empty(len(order), np.int64)
    sums, tracked, begun = weights[:0], np.zeros(0, np.int64), 0
    for start in range(0, len(order), _BATCH):
        posts = weights[order[start : start + _BATCH]]
        chosen = _choose((with_unit_rows(sums) @ posts.T).toarray().T, (posts @ posts.T).toarray())
        new = max(int(chosen.max()) + 1 - len(tracked), 0)
        tracked, begun = np.append(tracked, begun + np.arange(new)), begun + new
        events[start : start + _BATCH] = tracked[chosen]

        owners = np.concatenate([np.arange(sums.shape[0]), chosen])
        joined = _members(np.arange(len(owners)), owners, len(owners)).T.tocsr()
        sums = joined @ vstack([sums, posts], format="csr")
        latest = np.isin(np.arange(len(tracked)), chosen).argsort(kind="stable")[-_TRACKED:]
        sums, tracked = sums[latest], tracked[latest]
        # A centroid would otherwise come to hold every word.
        drop_faint(sums, _FAINT)
        options.progress(start / len(order))
    return events


def _choose(known: Floats, mutual: Floats) -> Ints:
    """Each post's event, from its cosines to the known events and to the other posts.

    New events are numbered on from the known ones, and their centroids move with every post.
    """
    count = known.shape[1]
    chosen = known.argmax(axis=1) if count else np.zeros(len(known), np.int64)
    products, squares, new = np.zeros_like(mutual), np.ones(len(mutual)), 0
    for post, best in enumerate(known.max(axis=1, initial=0).tolist()):
        cosines = products[:, post] / np.sqrt(squares)
        event = int(cosines.argmax())
        if max(best, cosines[event]) < _THRESHOLD:
            event, new = new, new + 1
        elif cosines[event] > best:
            squares[event] += 2 * products[event, post] + 1
        else:
            continue
        products[event] += mutual[post]
        chosen[post] = count + event
    return chosen


def _members(posts: Ints, events: Ints, height: int) -> csr_array:
    ones = np.ones(len(posts), np.float32)
    return csr_array((ones, (posts, events)), shape=(height, int(events.max()) + 1))
