"""Fills the page's templates. Everything that came from a post is escaped by Jinja."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.topics.arrays import largest
from emberwatch_stream.study import record
from emberwatch_stream.study.groups import interval
from emberwatch_stream.study.report import charts, cloud, grids
from emberwatch_stream.study.report.wording import Wording
from emberwatch_stream.study.tables import TABLES
from emberwatch_stream.study.ties import ties
from emberwatch_stream.study.topics import ERAS, TopicPortrait

if TYPE_CHECKING:
    from emberwatch_stream.study.result import Study


def render(study: Study) -> str:
    archive, lexicon = study.archive, study.judge.lexicon
    say = Wording(study.plan.language, lexicon, archive.timeline)
    # A parent that is never named itself would only repeat its children.
    named = [group for group in study.groups if group.direct]
    peoples = [group for group in named if 2 * group.direct > group.posts]
    broad = [group for group in named if 2 * group.direct <= group.posts]
    script = (files(__package__) / "page" / "script.js").read_text("utf-8")
    made = record.of(study)

    def by_period(*measures: str) -> np.ndarray:
        periods = archive.periods[archive.posts_that(*measures)]
        return np.bincount(periods[periods >= 0], minlength=len(archive.timeline))

    templates = Environment(
        loader=PackageLoader(str(__package__), "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=say.number, percent=say.percent, decimal=say.decimal)
    templates.globals.update(
        study=study,
        archive=archive,
        timeline=archive.timeline,
        say=say,
        groups=named,
        peoples=peoples,
        broad=broad,
        column={name: column for column, name in enumerate(archive.measures)},
        slurs=_slurs(study),
        eras=archive.timeline.eras(ERAS),
        record=made,
        settings=asdict(made.settings),
        inputs=[record.printable(Path(p).name) for p in made.files.paths] if made.files else [],
        tables=list(TABLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        by_period=by_period,
        charts=charts,
        cloud=cloud.lay_out,
        grids=grids,
        interval=interval,
        largest=largest,
        ties=ties,
        topic_groups=lambda topic: _topic_groups(topic, archive.groups, {g.id for g in peoples}),
        marked=lambda text: _marked(text, lexicon),
        language_of=lambda text: lexicon.scan([text]).languages[0],
    )
    return templates.get_template("report.html").render()


def _topic_groups(
    topic: TopicPortrait, groups: Sequence[str], shown: set[str]
) -> list[tuple[str, float]]:
    """The groups most named in a topic's posts, with their shares of those."""
    amounts = [(groups[code], float(topic.by_group[code])) for code in largest(topic.by_group, 20)]
    return [(g, posts / topic.posts) for g, posts in amounts if g in shown and posts >= 1][:5]


def _slurs(study: Study) -> set[str]:
    """The words on show that the dictionary knows as slurs."""
    shown = {word for topic in study.topics for word, _ in topic.words}
    shown |= {word for topic in study.topics for era in topic.keywords for word in era}
    words = [*shown, *(each.word for group in study.groups for each in group.words)]
    return study.judge.lexicon.slurs_among(words)


def _marked(text: str, lexicon: Lexicon) -> Iterator[tuple[str, bool]]:
    """The text in pieces, and whether each names a group."""
    mentions, done = lexicon.scan([text]).mentions.get(0, ()), 0
    for start, end in sorted({span for mention in mentions for span in mention.spans}):
        if start >= done:
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:], False
