"""The inner loops of the default model. `table.py` says what the arrays mean."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from emberwatch_models.topics.arrays import Floats, Ints

# A topic's word distribution is a Pitman-Yor predictive that falls back on the stream's own
# word frequencies: each word gives up DISCOUNT of its first use, and the background also gets
# _CONCENTRATION words plus _BACKGROUND words for each word of the topic.
DISCOUNT = 0.8
_CONCENTRATION = 50.0
_BACKGROUND = 0.3
# Size attracts posts only up to about this many, or one topic would swallow the rest.
_POPULAR = 100.0
_LONG = 30  # a post with more words than this wanders, and needs less in common with its topic
_GONE = 1e-3  # a count below this is rounding error

NONE = -1
NEW = -2  # as a draw: the post would start a topic
NEVER = -1e4  # as the score of a new topic: a post that shares no word with any topic gets none


class Posts(NamedTuple):
    offsets: Ints
    words: Ints
    emphasis: Floats  # per word of a post
    topic: Ints  # per post, or NONE


class Cells(NamedTuple):
    """For each word, the topics that hold it: `starts[word]` up to `ends[word]`."""

    starts: Ints
    ends: Ints
    topics: Ints
    counts: Floats
    rarity: Floats  # per word
    weight: Floats  # per word: how much it says about the topic of a post


class Rows(NamedTuple):
    """The same counts by topic: `offsets[topic]` up to `offsets[topic + 1]`."""

    offsets: Ints
    words: Ints
    counts: Floats


class Sizes(NamedTuple):
    """Per topic."""

    posts: Floats
    words: Floats
    held: Floats  # its words after the discount


@njit(cache=True, nogil=True, error_model="numpy")
def _held(count: float) -> float:
    return max(count - DISCOUNT, count * (1 - DISCOUNT))


@njit(cache=True, nogil=True, error_model="numpy")
def _fallback(words: float, held: float) -> tuple[float, float]:
    """One over a topic's background mass, and the log of the background's share in the topic."""
    mass = _CONCENTRATION + words * (1 + _BACKGROUND) - held
    return 1 / mass, math.log(mass / (mass + held))


@njit(cache=True, nogil=True, error_model="numpy")
def _log(value: float) -> float:
    """The logarithm to within 0.006, read off a float's exponent and mantissa.

    A sweep takes one for every topic of every word, where the exact one was the main cost.
    """
    bits = np.float32(value).view(np.int32)
    fraction = (bits & 0x7FFFFF) * 2.0**-23
    return float((bits * 2.0**-23 - 127 + 0.3466 * fraction * (1 - fraction)) * math.log(2))


@njit(cache=True, nogil=True, error_model="numpy")
def _prior(posts: float) -> float:
    return math.log(posts / (1 + posts / _POPULAR))


@njit(cache=True, nogil=True, error_model="numpy")
def _move(posts: Posts, cells: Cells, sizes: Sizes, post: int, target: int) -> None:
    offsets, words, _, topic_of = posts
    starts, ends, topics, counts, _, _ = cells
    for side in range(2):
        topic, step = target if side else topic_of[post], 2 * side - 1
        if topic < 0:
            continue
        sizes.posts[topic] += step
        sizes.words[topic] += step * (offsets[post + 1] - offsets[post])
        for token in range(offsets[post], offsets[post + 1]):
            word = words[token]
            cell, end = starts[word], ends[word]
            while cell < end and topics[cell] != topic:
                cell += 1
            if cell == end:
                topics[cell] = topic
                ends[word] += 1
            sizes.held[topic] += _held(counts[cell] + step) - _held(counts[cell] + 0)
            counts[cell] += step
            if counts[cell] < _GONE:
                topics[cell], counts[cell] = topics[end - 1], counts[end - 1]
                counts[end - 1] = 0
                ends[word] -= 1
    topic_of[post] = target


@njit(cache=True, nogil=True)
def place(posts: Posts, cells: Cells, sizes: Sizes, chosen: Ints, targets: Ints) -> None:
    """Moves each chosen post to its target."""
    for index in range(len(chosen)):
        if targets[index] != NEW and targets[index] != posts.topic[chosen[index]]:
            _move(posts, cells, sizes, chosen[index], targets[index])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sweep(
    posts: Posts,
    cells: Cells,
    sizes: Sizes,
    chosen: Ints,
    dice: Floats,
    temperature: float,
    novelty: float,
    overlap: float,
    commit: bool,
    drawn: Ints,
    work: Floats,
    rivals: Ints,
) -> None:
    """Draws a topic for each chosen post, given all the other posts. Writes them to `drawn`.

    A post weighs only the topics that share a word with it, against a new topic whose score is
    `novelty`. It must have `overlap` of its content in common with a topic's average post, or
    unrelated posts would chain into one topic, a stray word at a time.

    Without `commit` nothing else changes, so threads can share the counts. `work` (six zeroed
    rows) and `rivals` are scratch, as long as the topics and any post.
    """
    offsets, words, emphasis, topic_of = posts
    starts, ends, topics, counts, rarity, weight = cells
    scores, scale, share, prior, common, mine = work[0], work[1], work[2], work[3], work[4], work[5]
    vacant = 0
    for index in range(len(chosen)):
        post = chosen[index]
        own = topic_of[post]
        first, last = offsets[post], offsets[post + 1]

        found = 0
        length = own_held = content = own_common = 0.0
        for token in range(first, last):
            word = words[token]
            say = weight[word] * emphasis[token]
            length += say
            rare = rarity[word]
            telling = say * _log(rare)
            content += telling
            # Unsigned indices spare the check for negative ones.
            for cell in range(np.uint64(starts[word]), np.uint64(ends[word])):
                topic = np.uint32(topics[cell])
                count = counts[cell] + 0.0
                if topic == own:
                    own_common += telling * (count - 1)
                    own_held += _held(count) - _held(count - 1)
                    mine[token - first] = _held(count - 1) * rare
                    continue
                if scores[topic] == 0:
                    rivals[found] = topic
                    found += 1
                    if scale[topic] == 0:
                        scale[topic], share[topic] = _fallback(
                            sizes.words[topic], sizes.held[topic]
                        )
                        prior[topic] = _prior(sizes.posts[topic])
                common[topic] += telling * count
                lift = 1 + _held(count) * scale[topic] * rare
                scores[topic] += say * _log(lift) + 1e-9
        needed = overlap * content
        if last - first > _LONG:
            needed *= math.sqrt(_LONG / (last - first))
        for rival in range(found):
            topic = rivals[rival]
            scores[topic] += length * share[topic] + prior[topic]
            if common[topic] < needed * sizes.posts[topic]:
                scores[topic] = 2 * NEVER
            common[topic] = 0

        # Its own topic is judged as if the post were not in it.
        alone = own >= 0 and sizes.posts[own] < 1 + _GONE
        if own >= 0 and not alone:
            own_scale, own_share = _fallback(
                sizes.words[own] - (last - first), sizes.held[own] - own_held
            )
            score = 0.0
            for token in range(first, last):
                lift = 1 + mine[token - first] * own_scale
                score += weight[words[token]] * emphasis[token] * _log(lift)
            if score > 0 and own_common >= needed * (sizes.posts[own] - 1):
                prior_own = _prior(sizes.posts[own] - 1)
                scores[own] = score + length * own_share + prior_own
                rivals[found] = own
                found += 1

        best = novelty
        for rival in range(found):
            if scores[rivals[rival]] > best:
                best = scores[rivals[rival]]
        total = math.exp((novelty - best) / temperature)
        for rival in range(found):
            gap = (scores[rivals[rival]] - best) / temperature
            scores[rivals[rival]] = math.exp(gap) if gap > -8 else 0.0
            total += scores[rivals[rival]]
        left = dice[index] * total
        target = NEW
        for rival in range(found):
            left -= scores[rivals[rival]]
            scores[rivals[rival]] = 0
            if left < 0 and target == NEW:
                target = rivals[rival]

        if target == NEW and novelty <= NEVER:
            target = NONE
        elif target == NEW and alone:
            target = own
        elif target == NEW and commit:
            while vacant < len(sizes.posts) and sizes.posts[vacant] > _GONE:
                vacant += 1
            target = vacant if vacant < len(sizes.posts) else NONE
        drawn[index] = target
        if commit and target != own:
            _move(posts, cells, sizes, post, target)
            if own >= 0:
                scale[own] = 0
                if alone and own < vacant:
                    vacant = own
            if target >= 0:
                scale[target] = 0


@njit(cache=True, nogil=True, error_model="numpy")
def weigh(cells: Cells, chance: float) -> None:
    """Sets each word's weight from how often two posts with it share a topic, beyond `chance`.

    A word seen too little to tell is taken to do so one time in ten.
    """
    for word in range(len(cells.ends)):
        uses = pairs = 0.0
        for cell in range(cells.starts[word], cells.ends[word]):
            count = cells.counts[cell]
            uses += count
            if count > 1:
                pairs += count * (count - 1)
        possible = uses * (uses - 1) if uses > 1 else 0.0
        excess = pairs - chance * possible if pairs > chance * possible else 0.0
        cells.weight[word] = 2 * math.sqrt((excess + 1) / (possible + 10))


@njit(cache=True, nogil=True, error_model="numpy")
def nearest(
    cells: Cells,
    rows: Rows,
    salience: Floats,
    norms: Floats,
    chosen: Ints,
    out: Ints,
    cosines: Floats,
    work: Floats,
) -> None:
    """Finds the topics most like each chosen one, by the cosine of counts times `salience`."""
    offsets, words, counts = rows
    starts, ends, topics, others, _, _ = cells
    for index in range(len(chosen)):
        topic = chosen[index]
        for entry in range(offsets[topic], offsets[topic + 1]):
            word = words[entry]
            value = counts[entry] * salience[word]
            # Words that add next to nothing to the cosine would be most of the work.
            if value > 0.07 * norms[topic]:
                for cell in range(starts[word], ends[word]):
                    work[topics[cell]] += value * others[cell] * salience[word]
        work[topic] = 0
        for rank in range(out.shape[1]):
            partner, best = NONE, 0.0
            for other in range(len(work)):
                if work[other] > best * norms[other]:
                    partner, best = other, work[other] / norms[other]
            out[index, rank], cosines[index, rank] = partner, best / norms[topic]
            if partner != NONE:
                work[partner] = 0
        for other in range(len(work)):
            work[other] = 0


@njit(cache=True, nogil=True, error_model="numpy")
def evidence(
    cells: Cells, sizes: Sizes, rows: Rows, groups: Ints, out: Floats, pooled: Floats
) -> None:
    """For each row of topics, pools them and adds up how well the pool predicts its own words.

    Each post is left out of its own prediction, as in `sweep`, and the scale is the same: the
    log of the odds against the background. `pooled` is zeroed scratch, by word.
    """
    offsets, words, counts = rows
    for index in range(len(groups)):
        posts = total = held = length = 0.0
        for member in range(groups.shape[1]):
            topic = groups[index, member]
            posts += sizes.posts[topic]
            total += sizes.words[topic]
            for entry in range(offsets[topic], offsets[topic + 1]):
                word = words[entry]
                held += _held(pooled[word] + counts[entry]) - _held(pooled[word])
                pooled[word] += counts[entry]
                length += counts[entry] * cells.weight[word]
        rest = (posts - 1) / posts if posts > 1 else 0.0
        scale, share = _fallback(total * rest, held * rest)
        score = length * share
        for member in range(groups.shape[1]):
            topic = groups[index, member]
            for entry in range(offsets[topic], offsets[topic + 1]):
                word = words[entry]
                if pooled[word] > 1:
                    lift = 1 + _held(pooled[word] - 1) * scale * cells.rarity[word]
                    score += pooled[word] * cells.weight[word] * math.log(lift)
                pooled[word] = 0
        out[index] = score
