"""From the classifier's verdict to the one that is stored.

The model learned from corrections speaks after the classifier, and a moderator's own correction
last. Then each mention is rolled up to the group's parents.
"""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, Row, select

from emberwatch_models.classifier import Verdict
from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.judge import Judge
from emberwatch_stream.store import adjusters, bulk
from emberwatch_stream.store.posts import StoredMention, StoredPost
from emberwatch_stream.store.schema import corrections

_PRECEDENCE = ("neutral", "positive", "hostile")


class Verdicts:
    def __init__(self, connection: Connection, judge: Judge, stored: Collection[int]) -> None:
        """For new posts, and for the stored ones with these ids."""
        self._judge = judge
        self._learned = adjusters.in_use(connection, judge.classifier.version)
        self.version = judge.version + (f"/{self._learned.version}" if self._learned else "")
        self._corrections: dict[tuple[int, str], Row[Any]] = {}
        if stored:
            query = select(corrections).where(bulk.among(connection, corrections.c.post, stored))
            rows = connection.execute(query.order_by(corrections.c.made_at))
            self._corrections = {(row.post, row.group_id): row for row in rows}

    def adjusted(self, text: str, verdict: Verdict) -> Verdict:
        return self._learned.adjuster.adjust(text, verdict) if self._learned else verdict

    def apply(self, post: StoredPost, verdict: Verdict | None) -> StoredPost:
        """The post with this verdict in place of any that it had."""
        if verdict is None:
            return replace(post, judged_by=self.version, labels={}, mentions=[])
        labels, named = as_stored(self.adjusted(str(post.text), verdict))
        for mention in named:
            if correction := self._corrections.get((post.id, mention.group_id)):
                _correct(labels, mention, correction)
        mentions = rolled_up(named, self._judge.lexicon)
        return replace(post, judged_by=self.version, labels=labels, mentions=mentions)


def as_stored(verdict: Verdict) -> tuple[dict[str, float], list[StoredMention]]:
    """The post's labels, and a mention of each group that it names."""
    named = [
        StoredMention(
            each.mention.group,
            each.attitude,
            each.hostile,
            each.positive,
            each.mention.slur,
            each.mention.spans,
            dict(each.labels),
        )
        for each in verdict.judgements
    ]
    return {"conflict": verdict.conflict, **verdict.labels}, named


def rolled_up(named: Sequence[StoredMention], lexicon: Lexicon) -> list[StoredMention]:
    """With one mention of each parent, which has no spans unless it is named itself."""
    rolled = {mention.group_id: mention for mention in named}
    for child in named:
        for group in lexicon.ancestors(child.group_id):
            parent = rolled.get(group)
            rolled[group] = (
                _join(parent, child) if parent else replace(child, group_id=group, spans=None)
            )
    return list(rolled.values())


def _correct(labels: dict[str, float], mention: StoredMention, correction: Row[Any]) -> None:
    if correction.attitude is not None:
        mention.attitude = correction.attitude
        mention.hostile = float(correction.attitude == "hostile")
        mention.positive = float(correction.attitude == "positive")
        if correction.attitude != "hostile":
            mention.labels["violence"] = 0.0
    if correction.violence is not None:
        mention.labels["violence"] = float(correction.violence)
    if correction.conflict is not None:
        labels["conflict"] = float(correction.conflict)


def _join(parent: StoredMention, child: StoredMention) -> StoredMention:
    higher = {name: p for name, p in child.labels.items() if p > parent.labels.get(name, -1)}
    return replace(
        parent,
        attitude=max(parent.attitude, child.attitude, key=_PRECEDENCE.index),
        hostile=max(parent.hostile, child.hostile),
        positive=max(parent.positive, child.positive),
        slur=parent.slur or child.slur,
        labels=parent.labels | higher,
    )
