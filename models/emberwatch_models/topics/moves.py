"""The default model's loops that change a table: they move posts, merge topics and weigh words."""

import math

import numpy as np

from emberwatch_models.kernels import inner, kernel
from emberwatch_models.topics.arrays import Flags, Floats, Ints
from emberwatch_models.topics.cells import NONE, Cells, Posts, Sizes, discounted, fallback

# Size attracts posts only up to about this many, or one topic would swallow the rest.
_POPULAR = 100.0
_LONG = 30  # a post with more words than this wanders, and needs less in common with its topic
_GONE = 1e-3  # a count below this is rounding error

NEW = -2  # as a draw: the post would start a topic
NEVER = -1e4  # as the score of a new topic: a post that shares no word with any topic gets none


@inner
def _log(value: float) -> float:
    """The logarithm to within 0.006, read off a float's exponent and mantissa.

    A sweep takes one for every topic of every word, where the exact one was the main cost.
    """
    bits = np.float32(value).view(np.int32)
    fraction = (bits & 0x7FFFFF) * 2.0**-23
    return float((bits * 2.0**-23 - 127 + 0.3466 * fraction * (1 - fraction)) * math.log(2))


@inner
def _prior(posts: float) -> float:
    return math.log(posts / (1 + posts / _POPULAR))


@inner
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
            sizes.held[topic] += discounted(counts[cell] + step) - discounted(counts[cell] + 0)
            counts[cell] += step
            if counts[cell] < _GONE:
                topics[cell], counts[cell] = topics[end - 1], counts[end - 1]
                counts[end - 1] = 0
                ends[word] -= 1
    topic_of[post] = target


@kernel
def place(posts: Posts, cells: Cells, sizes: Sizes, chosen: Ints, targets: Ints) -> None:
    """Moves each chosen post to its target."""
    for index in range(len(chosen)):
        if targets[index] != NEW and targets[index] != posts.topic[chosen[index]]:
            _move(posts, cells, sizes, chosen[index], targets[index])


@kernel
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

    A post weighs the topics that it has `overlap` with against a new one, whose score is `novelty`.
    Without `commit` nothing else changes, so threads can share the counts. `work` (six zeroed
    rows) and `rivals` are scratch, as long as the topics and any post.
    """
    scores, scale = work[0], work[1]
    vacant = 0
    for index in range(len(chosen)):
        post = chosen[index]
        own = posts.topic[post]
        alone = own >= 0 and sizes.posts[own] < 1 + _GONE
        found = _score(posts, cells, sizes, post, alone, overlap, work, rivals)
        target = _draw(scores, rivals, found, novelty, temperature, dice[index])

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


@inner
def _score(
    posts: Posts,
    cells: Cells,
    sizes: Sizes,
    post: int,
    alone: bool,
    overlap: float,
    work: Floats,
    rivals: Ints,
) -> int:
    """Lists the topics that a post may take in `rivals`, and returns how many there are.

    It must have `overlap` of its content in common with a topic's average post, or unrelated posts
    would chain into one topic, a stray word at a time.
    """
    offsets, words, emphasis, topic_of = posts
    starts, ends, topics, counts, rarity, weight = cells
    # `scale`, `share` and `prior` depend only on a topic's size. They hold until `scale` is zeroed.
    scores, scale, share, prior, common, mine = work[0], work[1], work[2], work[3], work[4], work[5]
    own, first, last = topic_of[post], offsets[post], offsets[post + 1]

    length = content = 0.0
    for token in range(first, last):
        word = words[token]
        say = weight[word] * emphasis[token]
        telling = say * _log(rarity[word])
        length += say
        content += telling
        if overlap:
            # Unsigned indices spare the check for negative ones.
            for cell in range(np.uint64(starts[word]), np.uint64(ends[word])):
                common[np.uint32(topics[cell])] += telling * counts[cell]
    needed = overlap * content
    if last - first > _LONG:
        needed *= math.sqrt(_LONG / (last - first))

    # Few topics have that much in common, so the logarithms wait for this second pass.
    found, own_held = 0, 0.0
    for token in range(first, last):
        word = words[token]
        say, rare = weight[word] * emphasis[token], rarity[word]
        for cell in range(np.uint64(starts[word]), np.uint64(ends[word])):
            topic, count = np.uint32(topics[cell]), counts[cell] + 0.0
            if topic == own:
                own_held += discounted(count) - discounted(count - 1)
                mine[token - first] = discounted(count - 1) * rare
            elif common[topic] < needed * sizes.posts[topic]:
                common[topic] = 0
            else:
                if scores[topic] == 0:
                    rivals[found] = topic
                    found += 1
                if scale[topic] == 0:
                    scale[topic], share[topic] = fallback(sizes.words[topic], sizes.held[topic])
                    prior[topic] = _prior(sizes.posts[topic])
                scores[topic] += say * _log(1 + discounted(count) * scale[topic] * rare) + 1e-9
    for rival in range(found):
        topic = rivals[rival]
        scores[topic] += length * share[topic] + prior[topic]
        common[topic] = 0
    if own < 0:
        return found

    # Its own topic is judged as if the post were not in it.
    own_common, common[own] = common[own] - content, 0.0
    if alone or (overlap and own_common < needed * (sizes.posts[own] - 1)):
        return found
    own_scale, own_share = fallback(sizes.words[own] - (last - first), sizes.held[own] - own_held)
    score = 0.0
    for token in range(first, last):
        score += weight[words[token]] * emphasis[token] * _log(1 + mine[token - first] * own_scale)
    if score <= 0:
        return found
    scores[own] = score + length * own_share + _prior(sizes.posts[own] - 1)
    rivals[found] = own
    return found + 1


@inner
def _draw(
    scores: Floats, rivals: Ints, found: int, novelty: float, temperature: float, dice: float
) -> int:
    """One of the rivals, or NEW, with odds that follow the scores. Leaves `scores` zeroed."""
    best = novelty
    for rival in range(found):
        if scores[rivals[rival]] > best:
            best = scores[rivals[rival]]
    total = math.exp((novelty - best) / temperature)
    for rival in range(found):
        gap = (scores[rivals[rival]] - best) / temperature
        scores[rivals[rival]] = math.exp(gap) if gap > -8 else 0.0
        total += scores[rivals[rival]]
    left, target = dice * total, NEW
    for rival in range(found):
        left -= scores[rivals[rival]]
        scores[rivals[rival]] = 0
        if left < 0 and target == NEW:
            target = rivals[rival]
    return target


@kernel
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


@kernel
def merge(cells: Cells, into: Ints, merging: Flags, pooled: Floats, targets: Ints) -> None:
    """Moves the counts of each merging topic to the one that `into` gives for it.

    They go last among a word's cells, in order. `pooled` (zeroed) and `targets` are scratch.
    """
    starts, ends, topics, counts, _, _ = cells
    for word in range(len(ends)):
        end, found = starts[word], 0
        for cell in range(starts[word], ends[word]):
            topic, count = topics[cell], counts[cell]
            counts[cell] = 0
            if not merging[topic]:
                topics[end], counts[end] = topic, count
                end += 1
                continue
            if pooled[into[topic]] == 0:
                at = found
                while at and targets[at - 1] > into[topic]:
                    targets[at] = targets[at - 1]
                    at -= 1
                targets[at] = into[topic]
                found += 1
            pooled[into[topic]] += count
        for at in range(found):
            topics[end + at], counts[end + at] = targets[at], pooled[targets[at]]
            pooled[targets[at]] = 0
        ends[word] = end + found
