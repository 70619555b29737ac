"""Every table. Times are Unix seconds. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

# SQLite's INTEGER is 64 bits wide, and only that spelling makes a key the row's own address.
Whole = BigInteger().with_variant(Integer(), "sqlite")
# Byte order is the fastest to index, and the same on both databases.
Name = Text().with_variant(Text(collation="C"), "postgresql")

EVERYONE = "*"
"""The `group_id` of the stream's totals."""
# The classifier's labels, as columns. A new one needs a migration, so they are not taken from it.
POST_LABELS = ("conflict", "contact", "negative_tone", "positive_tone")
GROUP_LABELS = (
    "violence",
    "individual",
    "superior",
    "inferior",
    "victim",
    "aggressor",
    "dangerous",
)
MEASURES = ("posts", "hostile", "positive", "slurs", *POST_LABELS, *GROUP_LABELS)
TALLIES = ("matched", "unmatched", "duplicates", "rejected", "skipped", "updated", "deleted")


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _needed(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _counters(*names: str, kind: Any = Whole) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, server_default="0") for name in names]


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


# One row: running totals, and the serial numbers that writers hand out under the write lock.
ledger = Table(
    "ledger",
    metadata,
    _key("id", Whole),
    _needed("author_key", LargeBinary),
    *_counters(*TALLIES, "batch", "last_post"),
    # Posts that changed minutes already analysed, since analysis last began from the start.
    *_counters("late"),
    # A spike found at or before this time rests on loaded or rescored posts, and pages nobody.
    *_counters("quiet_until"),
)

# Posts that name a group. Once a text is erased or expired, its row stays as a tombstone, with
# `text`, `origin_id`, `url` and `author` null, so that a copy of the post is not counted again.
posts = Table(
    "posts",
    metadata,
    _key("id", Whole),
    _needed("key", Whole),
    _needed("time", Whole),
    _needed("edited", Whole),
    _needed("stored_at", Whole),
    _needed("source", Name),
    _needed("region", Name),
    _needed("lang", Name),
    Column("origin_id", Name),
    Column("text", Text),
    Column("url", Text),
    Column("author", Whole),
    Column("erased", Boolean, nullable=False),
    _needed("judged_by", Text),
    *(Column(label, Double) for label in POST_LABELS),
    Column("topic", Whole),
    Column("fit", Double),
    Index("posts_by_key", "key"),
    Index("posts_by_time", "time"),
    Index("posts_by_origin_id", "origin_id"),
    Index("posts_by_author", "author", **_only("author IS NOT NULL")),
    Index("posts_by_topic", "topic", "time", **_only("topic IS NOT NULL")),
    Index("posts_by_age", "stored_at", **_only("text IS NOT NULL")),
)

# One row for each (post, group), parents included. `spans` is null for a parent that is only
# reached through its children. A parent is hostile when any child is.
mentions = Table(
    "mentions",
    metadata,
    _key("post", Whole),
    _key("group_id", Name),
    _needed("time", Whole),
    _needed("attitude", Name),
    _needed("hostile", Double),
    _needed("positive", Double),
    _needed("slur", Boolean),
    Column("spans", JSON(none_as_null=True)),
    *(Column(label, Double) for label in GROUP_LABELS),
    Index("mentions_by_group", "group_id", "time", "post", "attitude"),
    sqlite_with_rowid=False,
)

# Posts by the minute, under the full key.
counts = Table(
    "counts",
    metadata,
    _key("group_id", Name),
    _key("time", Whole),
    _key("region", Name),
    _key("source", Name),
    _key("lang", Name),
    *_counters(*MEASURES, kind=Integer),
    sqlite_with_rowid=False,
)

# The same posts summed over UTC periods of `grain` seconds, split by one facet at a time:
# "region", "source", "lang", or "" for none. See `counts.ROLLUPS` for the pairs that are kept.
rollups = Table(
    "rollups",
    metadata,
    _key("grain", Integer),
    _key("facet", Name),
    _key("group_id", Name),
    _key("value", Name),
    _key("time", Whole),
    *_counters(*MEASURES),
    sqlite_with_rowid=False,
)

# Hashes of the posts counted so far, 8 bytes each. `stored_at` is null for those that never expire.
seen = Table(
    "seen",
    metadata,
    _key("batch", Whole),
    _key("time", Whole),
    Column("stored_at", Whole),
    _needed("hashes", LargeBinary),
    Index("seen_by_time", "time"),
    Index("seen_by_age", "stored_at", **_only("stored_at IS NOT NULL")),
)

# Keys of posts that their source deleted; a deletion may arrive before its post.
deletions = Table("deletions", metadata, _key("key", Whole), Column("stored_at", Whole))

rejects = Table(
    "rejects",
    metadata,
    _key("id", Whole),
    _needed("stored_at", Whole),
    _needed("place", Text),
    _needed("reason", Text),
    _needed("excerpt", Text),
    Index("rejects_by_age", "stored_at", "id"),
)

# How far each Kafka partition has come. HTTP and files are partitions of the topic "".
partitions = Table(
    "partitions",
    metadata,
    _key("topic", Name),
    _key("number", Integer),
    Column("topic_id", Text),
    Column("next_offset", Whole),
    Column("end_offset", Whole),
    Column("watermark", Whole),
    _needed("recent", JSON),
    Column("arrived_at", Double),
    _needed("checked_at", Double),
    _needed("caught_up", Boolean),
)

lease = Table(
    "lease",
    metadata,
    _key("id", Whole),
    _needed("epoch", Whole),
    _needed("holder", Text),
    _needed("expires_at", Double),
)

# What the analyst needs to go on: everything before `cursor` has been analysed.
checkpoints = Table(
    "checkpoints",
    metadata,
    _key("name", Name),
    _needed("cursor", Whole),
    _needed("notes", JSON),
    _needed("state", LargeBinary),
)

alerts = Table(
    "alerts",
    metadata,
    _key("id", Name),
    _needed("kind", Name),
    Column("group_id", Name),
    Column("topic", Whole),
    _needed("severity", Name),
    _needed("started_at", Whole),
    _needed("fired_at", Whole),
    Column("resolved_at", Whole),
    _needed("observed", Whole),
    _needed("expected", Double),
    _needed("history", Boolean),
    _needed("paged", Boolean),
    _needed("case", JSON),
    Column("acknowledged_by", Text),
    Column("verdict", Boolean),
    Column("silenced_until", Whole),
    Index("alerts_by_time", "fired_at", "id"),
    Index("alerts_by_group", "group_id", "fired_at"),
    Index("alerts_open", "fired_at", **_only("resolved_at IS NULL")),
)

# What has happened to alerts that page, in order. Each route keeps its own place in it.
outbox = Table(
    "outbox",
    metadata,
    _key("seq", Whole),
    _needed("message_id", Name),
    _needed("alert", Name),
    _needed("event", Name),
    _needed("created_at", Double),
    _needed("snapshot", JSON),
    Index("outbox_by_alert", "alert"),
)

routes = Table(
    "routes",
    metadata,
    _key("name", Name),
    _needed("fingerprint", Text),
    _needed("position", Whole),
    *_counters("delivered", "failed", "attempts"),
    Column("retry_at", Double),
    Column("delivered_at", Double),
    Column("last_error", Text),
    _needed("disabled", Boolean),
)

topics = Table(
    "topics",
    metadata,
    _key("id", Whole),
    _needed("first_at", Whole),
    _needed("last_at", Whole),
    Column("ended_at", Whole),
    _needed("posts", Whole),
    _needed("words", JSON),
    Column("name", Text),
    _needed("muted", Boolean),
    # A typical post, by which a name or a mute finds its story again after `reanalyse`.
    Column("anchor", Whole),
    Index("topics_by_time", "last_at", "id"),
)

topic_slices = Table(
    "topic_slices",
    metadata,
    _key("topic", Whole),
    _key("time", Whole),
    *_counters("posts", "hostile", "conflict"),
    _needed("strength", Double),
    _needed("words", JSON),
    _needed("typical", JSON),
    Index("topic_slices_by_time", "time", "topic", "posts", "hostile", "conflict"),
)

# Posts of each topic that name each group, by slice.
topic_groups = Table(
    "topic_groups",
    metadata,
    _key("group_id", Name),
    _key("time", Whole),
    _key("topic", Whole),
    *_counters("posts", "hostile"),
    Index("topic_groups_by_topic", "topic", "time"),
    Index("topic_groups_by_time", "time"),
    sqlite_with_rowid=False,
)

topic_events = Table(
    "topic_events",
    metadata,
    _needed("topic", Whole),
    _needed("time", Whole),
    _needed("kind", Name),
    Column("other", Whole),
    Index("topic_events_by_topic", "topic"),
    Index("topic_events_by_other", "other"),
    Index("topic_events_by_time", "time"),
)

# Words of erased texts that the tracker has yet to drop: a hash, and the posts that used it.
erased_words = Table("erased_words", metadata, _key("hash", Whole), *_counters("posts"))

# Confident calls to violence, waiting for a moderator until `decision` is set.
reviews = Table(
    "reviews",
    metadata,
    _key("post", Whole),
    _key("group_id", Name),
    _needed("time", Whole),
    _needed("violence", Double),
    Column("decision", Name),
    Index("reviews_by_decision", "decision", "time", "post"),
)

# A moderator's word on a (post, group); null leaves the classifier's answer as it is.
corrections = Table(
    "corrections",
    metadata,
    _key("post", Whole),
    _key("group_id", Name),
    Column("attitude", Name),
    Column("violence", Boolean),
    Column("conflict", Boolean),
    _needed("made_at", Double),
)

# Published models that were learned from corrections. The highest version is in use.
adjusters = Table(
    "adjusters",
    metadata,
    _key("version", Whole),
    _needed("classifier", Text),
    _needed("made_at", Double),
    _needed("report", JSON),
    _needed("state", LargeBinary),
)

tokens = Table(
    "tokens",
    metadata,
    _key("name", Name),
    Column("digest", LargeBinary, nullable=False, unique=True),
    _needed("can_act", Boolean),
    _needed("made_at", Whole),
)

# Who did what, to what.
actions = Table(
    "actions",
    metadata,
    Column("id", Whole, primary_key=True),
    _needed("time", Whole),
    _needed("actor", Text),
    _needed("action", Name),
    _needed("target", Name),
    _needed("detail", JSON),
    Index("actions_by_target", "target"),
)
