"""The loop over ticks.

A window can only become more surprising when a post arrives, so a series costs nothing between
its posts, apart from one visit a step.
"""

import math

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import inner, kernel
from emberwatch_models.spikes import baseline, episodes, extremes, noise, windows
from emberwatch_models.spikes.state import CLOSE, NOTHING, Record, Records


@kernel
def run(
    series: Records,
    streams: Records,
    commons: Records,
    until: int,
    counts: NDArray[np.int64],
    totals: NDArray[np.int64],
    changes: Records,
) -> int:
    """Run ticks up to `until`, and return how many `changes` were filled.

    `counts` and `totals` each hold three columns: tick, index and count.
    """
    common = commons[0]
    span = common.spans[2]
    made = c = t = 0
    while True:
        tick = totals[0, t] if t < totals.shape[1] else until
        while (common.step + 1) * span <= tick:
            last = (common.step + 1) * span - 1
            for i in range(len(series)):
                s = series[i]
                if s.born and _end_step(s, streams[s.stream], common, last):
                    _note(changes[made], CLOSE, i, last, s)
                    made += 1
            for i in range(len(streams)):
                if streams[i].step_total > 0:
                    baseline.learn_stream(streams[i], common)
            common.step += 1
            baseline.forecast(series, streams, common)
        if tick == until:
            return made
        while t < totals.shape[1] and totals[0, t] == tick:
            _add_total(streams[totals[1, t]], common, tick, float(totals[2, t]))
            t += 1
        while c < counts.shape[1] and counts[0, c] <= tick:
            s = series[counts[1, c]]
            stream = streams[s.stream]
            if counts[0, c] == tick and stream.last == tick and stream.tick_total > 0:
                kind = _add_posts(s, stream, common, tick, float(counts[2, c]))
                if kind != NOTHING:
                    _note(changes[made], kind, counts[1, c], tick, s)
                    made += 1
            c += 1


@inner
def _add_total(stream: Record, common: Record, tick: int, total: float) -> None:
    if stream.steps == 0 and stream.step_total == 0:
        stream.first = stream.last = tick
    if tick != stream.last:
        stream.tick_total = 0
    if tick // common.spans[1] != stream.last // common.spans[1]:
        stream.cell_total = 0
    stream.squares[0] += total * (total + 2 * stream.tick_total)
    stream.squares[1] += total * (total + 2 * stream.cell_total)
    stream.tick_total += total
    stream.cell_total += total
    stream.step_total += total
    extremes.add(stream, common, tick, total)
    stream.last = tick


@inner
def _add_posts(s: Record, stream: Record, common: Record, tick: int, posts: float) -> int:
    if not s.born:
        # It has counted zero for as long as its stream has run.
        s.born = 1
        s.first, s.last, s.history = stream.first, tick, stream.history
    windows.extend(s, stream, common, tick, posts)
    if tick // common.spans[1] != s.last // common.spans[1]:
        s.cell_posts = 0
    s.pairs[0] += posts * (posts - 1)
    s.pairs[1] += posts * (posts - 1 + 2 * s.cell_posts)
    s.cell_posts += posts
    s.step_posts += posts
    extremes.add(s, common, tick, posts)
    s.last, s.idle = tick, 0
    return episodes.turn(s, stream, common, posts, extremes.beats_record(s, stream))


@inner
def _end_step(s: Record, stream: Record, common: Record, tick: int) -> bool:
    """Learn from a finished step. Returns whether the series' episode closed with it."""
    posts, total = s.step_posts + 0.0, stream.step_total
    windows.take_in(s, total)
    rate = baseline.share(s.posts + 0.0, s.history + 0.0) * s.lift
    mean = rate * s.rhythm * total
    doubt = baseline.doubt(s.posts + 0.0, tick - s.first, stream, common)
    deviation = math.sqrt(mean * (1 + s.clump[2]) + mean * mean * (s.swing[2] + doubt))
    if s.open or s.history <= 0:
        s.disturbed = 1
    if total > 0:
        if s.round_expected == 0:
            s.round_rate, s.round_doubt = rate, doubt
        s.round_posts += posts
        s.round_expected += s.round_rate * s.rhythm * total
        if s.open:
            posts = mean
        elif s.history > 0:
            noise.measure_step(s, stream, mean, doubt)
            posts = min(posts, mean + 5 * deviation + 2)
            noise.measure_echo(s, common, posts * s.lift / mean, mean / deviation)
        baseline.learn(s, stream, common, posts)
    if (tick + 1) % common.spans[3] == 0 and s.round_expected > 0:
        noise.measure_round(s)
    closed = s.open != 0 and episodes.cool(s, common, tick, mean, deviation)
    s.step_posts = s.mark = s.pairs[0] = s.pairs[1] = 0
    return closed


@inner
def _note(change: Record, kind: int, index: int, tick: int, s: Record) -> None:
    change.kind, change.series, change.tick, change.since = kind, index, tick, s.since
    change.observed, change.expected, change.surprise = s.observed, s.expected, s.surprise
