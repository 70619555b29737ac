"""The slow half of the pipeline, which needs no database: records become a judged batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from emberwatch_models.classifier import Verdict
from emberwatch_stream.judge import Judge
from emberwatch_stream.posts import Deletion, Post, Record, Rejected
from emberwatch_stream.store.seen import Integers

Origin = tuple[str, str, str]
"""Region, source and language."""


@dataclass(frozen=True, slots=True)
class Batch:
    """What is left of some records once they are judged. Arrays have an entry for each post."""

    keys: Integers
    minutes: Integers
    origin_codes: Integers
    origins: list[Origin]
    kept: dict[int, tuple[Post, Verdict | None]]
    """By position, the posts that name a group, and edits, which may have ceased to."""
    deletions: list[int]
    rejected: list[Rejected]
    skipped: int


def prepare(records: Sequence[Record], judge: Judge, regions: Mapping[str, str]) -> Batch:
    """`regions` gives the region of a source whose posts carry none."""
    posts = [record for record in records if type(record) is Post]
    others = [r for r in records if type(r) is not Post] if len(posts) < len(records) else []
    deletions = [record.key for record in others if isinstance(record, Deletion)]
    rejected = [record for record in others if isinstance(record, Rejected)]

    languages, verdicts = judge([post.text for post in posts])
    kept: dict[int, tuple[Post, Verdict | None]]
    kept = {index: (post, None) for index, post in enumerate(posts) if post.edited}
    kept |= {index: (posts[index], verdict) for index, verdict in verdicts.items()}

    origins: dict[Origin, int] = {}
    codes = [
        origins.setdefault((post.region, post.source, post.lang or language), len(origins))
        for post, language in zip(posts, languages, strict=True)
    ]
    return Batch(
        keys=np.array([post.key for post in posts], dtype=np.int64),
        minutes=np.array([post.time for post in posts], dtype=np.int64) // 60 * 60,
        origin_codes=np.array(codes, dtype=np.int64),
        origins=[(r or regions.get(source, ""), source, lang) for r, source, lang in origins],
        kept=dict(sorted(kept.items())),
        deletions=deletions,
        rejected=rejected,
        skipped=len(others) - len(deletions) - len(rejected),
    )


def join(pieces: Sequence[Batch]) -> Batch:
    """One batch from those of consecutive records."""
    kept: dict[int, tuple[Post, Verdict | None]] = {}
    origins: dict[Origin, int] = {}
    codes, before = [], 0
    for piece in pieces:
        kept |= {before + index: found for index, found in piece.kept.items()}
        renumbered = [origins.setdefault(origin, len(origins)) for origin in piece.origins]
        codes.append(np.array(renumbered, dtype=np.int64)[piece.origin_codes])
        before += len(piece.keys)
    return Batch(
        keys=np.concatenate([piece.keys for piece in pieces]),
        minutes=np.concatenate([piece.minutes for piece in pieces]),
        origin_codes=np.concatenate(codes),
        origins=list(origins),
        kept=kept,
        deletions=[key for piece in pieces for key in piece.deletions],
        rejected=[record for piece in pieces for record in piece.rejected],
        skipped=sum(piece.skipped for piece in pieces),
    )
