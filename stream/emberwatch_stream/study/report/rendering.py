"""Fills the page's templates. Everything that came from a post is escaped by Jinja."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.topics.arrays import Ints, largest
from emberwatch_stream.study import record
from emberwatch_stream.study.archive import Archive
from emberwatch_stream.study.groups import GroupPortrait, interval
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
    templates = Environment(
        loader=PackageLoader(str(__package__), "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=say.number, percent=say.percent, decimal=say.decimal)
    # Macros see only globals.
    templates.globals.update(charts=charts, cloud=cloud.lay_out, grids=grids, say=say)
    templates.globals.update(interval=interval, largest=largest, ties=ties)
    templates.globals.update(
        **_facts(study),
        **_script(),
        by_period=partial(_by_period, archive),
        topic_groups=partial(_topic_groups, archive.groups),
        marked=partial(_marked, lexicon),
        language_of=lambda text: lexicon.scan([text]).languages[0],
    )
    return templates.get_template("report.html").render()


def _facts(study: Study) -> dict[str, object]:
    archive, made = study.archive, record.of(study)
    # A parent that is never named itself would only repeat its children.
    named = [group for group in study.groups if group.direct]
    return {
        "study": study,
        "archive": archive,
        "timeline": archive.timeline,
        "eras": archive.timeline.eras(ERAS),
        "column": {name: column for column, name in enumerate(archive.measures)},
        "groups": named,
        "peoples": [group for group in named if 2 * group.direct > group.posts],
        "broad": [group for group in named if 2 * group.direct <= group.posts],
        "slurs": _slurs(study),
        "record": made,
        "settings": asdict(made.settings),
        "inputs": [record.printable(Path(p).name) for p in made.files.paths] if made.files else [],
        "tables": list(TABLES),
    }


def _script() -> dict[str, str]:
    """The page's policy lets only the script with this hash run."""
    script = (files(__package__) / "page" / "script.js").read_text("utf-8")
    digest = hashlib.sha256(script.encode()).digest()
    return {"script": script, "script_hash": base64.b64encode(digest).decode()}


def _by_period(archive: Archive, measure: str) -> Ints:
    periods = archive.periods[archive.posts_that(measure)]
    return np.bincount(periods[periods >= 0], minlength=len(archive.timeline))


def _topic_groups(
    groups: Sequence[str], topic: TopicPortrait, among: Sequence[GroupPortrait]
) -> list[tuple[str, float]]:
    """The groups most named in a topic's posts, with their shares of those."""
    shown = {group.id for group in among}
    amounts = [(groups[code], float(topic.by_group[code])) for code in largest(topic.by_group, 20)]
    return [(g, posts / topic.posts) for g, posts in amounts if g in shown and posts >= 1][:5]


def _slurs(study: Study) -> set[str]:
    """The words on show that the dictionary knows as slurs."""
    shown = {word for topic in study.topics for word, _ in topic.words}
    shown |= {word for topic in study.topics for era in topic.keywords for word in era}
    words = [*shown, *(each.word for group in study.groups for each in group.words)]
    return study.judge.lexicon.slurs_among(words)


def _marked(lexicon: Lexicon, text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, and whether each names a group."""
    mentions, done = lexicon.scan([text]).mentions.get(0, ()), 0
    for start, end in sorted({span for mention in mentions for span in mention.spans}):
        if start >= done:
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:], False
