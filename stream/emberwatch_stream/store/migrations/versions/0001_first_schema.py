"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

WHOLE = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _index(name: str, table: str, *columns: str, only: str | None = None) -> None:
    where = sa.text(only) if only else None
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def upgrade() -> None:
    ledger = op.create_table(
        "ledger",
        sa.Column("id", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("author_key", sa.LargeBinary(), nullable=False),
        sa.Column("matched", WHOLE, nullable=False, server_default="0"),
        sa.Column("unmatched", WHOLE, nullable=False, server_default="0"),
        sa.Column("duplicates", WHOLE, nullable=False, server_default="0"),
        sa.Column("rejected", WHOLE, nullable=False, server_default="0"),
        sa.Column("skipped", WHOLE, nullable=False, server_default="0"),
        sa.Column("updated", WHOLE, nullable=False, server_default="0"),
        sa.Column("deleted", WHOLE, nullable=False, server_default="0"),
        sa.Column("batch", WHOLE, nullable=False, server_default="0"),
        sa.Column("last_post", WHOLE, nullable=False, server_default="0"),
        sa.Column("late", WHOLE, nullable=False, server_default="0"),
        sa.Column("quiet_until", WHOLE, nullable=False, server_default="0"),
    )
    op.create_table(
        "posts",
        sa.Column("id", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("key", WHOLE, nullable=False),
        sa.Column("time", WHOLE, nullable=False),
        sa.Column("edited", WHOLE, nullable=False),
        sa.Column("stored_at", WHOLE, nullable=False),
        sa.Column("source", NAME, nullable=False),
        sa.Column("region", NAME, nullable=False),
        sa.Column("lang", NAME, nullable=False),
        sa.Column("origin_id", NAME),
        sa.Column("text", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("author", WHOLE),
        sa.Column("erased", sa.Boolean(), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("conflict", sa.Double()),
        sa.Column("contact", sa.Double()),
        sa.Column("negative_tone", sa.Double()),
        sa.Column("positive_tone", sa.Double()),
        sa.Column("topic", WHOLE),
        sa.Column("fit", sa.Double()),
    )
    _index("posts_by_age", "posts", "stored_at", only="text IS NOT NULL")
    _index("posts_by_author", "posts", "author", only="author IS NOT NULL")
    _index("posts_by_key", "posts", "key")
    _index("posts_by_origin_id", "posts", "origin_id")
    _index("posts_by_time", "posts", "time")
    _index("posts_by_topic", "posts", "topic", "time", only="topic IS NOT NULL")
    op.create_table(
        "mentions",
        sa.Column("post", WHOLE, primary_key=True),
        sa.Column("group_id", NAME, primary_key=True),
        sa.Column("time", WHOLE, nullable=False),
        sa.Column("attitude", NAME, nullable=False),
        sa.Column("hostile", sa.Double(), nullable=False),
        sa.Column("positive", sa.Double(), nullable=False),
        sa.Column("slur", sa.Boolean(), nullable=False),
        sa.Column("spans", sa.JSON()),
        sa.Column("violence", sa.Double()),
        sa.Column("individual", sa.Double()),
        sa.Column("superior", sa.Double()),
        sa.Column("inferior", sa.Double()),
        sa.Column("victim", sa.Double()),
        sa.Column("aggressor", sa.Double()),
        sa.Column("dangerous", sa.Double()),
        sqlite_with_rowid=False,
    )
    _index("mentions_by_group", "mentions", "group_id", "time", "post", "attitude")
    op.create_table(
        "counts",
        sa.Column("group_id", NAME, primary_key=True),
        sa.Column("time", WHOLE, primary_key=True),
        sa.Column("region", NAME, primary_key=True),
        sa.Column("source", NAME, primary_key=True),
        sa.Column("lang", NAME, primary_key=True),
        sa.Column("posts", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("hostile", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("positive", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("slurs", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("conflict", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("contact", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("negative_tone", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("positive_tone", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("violence", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("individual", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("superior", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("inferior", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("victim", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("aggressor", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("dangerous", sa.Integer(), nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rollups",
        sa.Column("grain", sa.Integer(), primary_key=True),
        sa.Column("facet", NAME, primary_key=True),
        sa.Column("group_id", NAME, primary_key=True),
        sa.Column("value", NAME, primary_key=True),
        sa.Column("time", WHOLE, primary_key=True),
        sa.Column("posts", WHOLE, nullable=False, server_default="0"),
        sa.Column("hostile", WHOLE, nullable=False, server_default="0"),
        sa.Column("positive", WHOLE, nullable=False, server_default="0"),
        sa.Column("slurs", WHOLE, nullable=False, server_default="0"),
        sa.Column("conflict", WHOLE, nullable=False, server_default="0"),
        sa.Column("contact", WHOLE, nullable=False, server_default="0"),
        sa.Column("negative_tone", WHOLE, nullable=False, server_default="0"),
        sa.Column("positive_tone", WHOLE, nullable=False, server_default="0"),
        sa.Column("violence", WHOLE, nullable=False, server_default="0"),
        sa.Column("individual", WHOLE, nullable=False, server_default="0"),
        sa.Column("superior", WHOLE, nullable=False, server_default="0"),
        sa.Column("inferior", WHOLE, nullable=False, server_default="0"),
        sa.Column("victim", WHOLE, nullable=False, server_default="0"),
        sa.Column("aggressor", WHOLE, nullable=False, server_default="0"),
        sa.Column("dangerous", WHOLE, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "seen",
        sa.Column("batch", WHOLE, primary_key=True),
        sa.Column("time", WHOLE, primary_key=True),
        sa.Column("stored_at", WHOLE),
        sa.Column("hashes", sa.LargeBinary(), nullable=False),
    )
    _index("seen_by_age", "seen", "stored_at", only="stored_at IS NOT NULL")
    _index("seen_by_time", "seen", "time")
    op.create_table(
        "deletions",
        sa.Column("key", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("stored_at", WHOLE),
    )
    op.create_table(
        "rejects",
        sa.Column("id", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("stored_at", WHOLE, nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("excerpt", sa.Text(), nullable=False),
    )
    _index("rejects_by_age", "rejects", "stored_at", "id")
    op.create_table(
        "partitions",
        sa.Column("topic", NAME, primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("topic_id", sa.Text()),
        sa.Column("next_offset", WHOLE),
        sa.Column("end_offset", WHOLE),
        sa.Column("watermark", WHOLE),
        sa.Column("recent", sa.JSON(), nullable=False),
        sa.Column("arrived_at", sa.Double()),
        sa.Column("checked_at", sa.Double(), nullable=False),
        sa.Column("caught_up", sa.Boolean(), nullable=False),
    )
    lease = op.create_table(
        "lease",
        sa.Column("id", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("epoch", WHOLE, nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "checkpoints",
        sa.Column("name", NAME, primary_key=True),
        sa.Column("cursor", WHOLE, nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("id", NAME, primary_key=True),
        sa.Column("kind", NAME, nullable=False),
        sa.Column("group_id", NAME),
        sa.Column("topic", WHOLE),
        sa.Column("severity", NAME, nullable=False),
        sa.Column("started_at", WHOLE, nullable=False),
        sa.Column("fired_at", WHOLE, nullable=False),
        sa.Column("resolved_at", WHOLE),
        sa.Column("observed", WHOLE, nullable=False),
        sa.Column("expected", sa.Double(), nullable=False),
        sa.Column("history", sa.Boolean(), nullable=False),
        sa.Column("paged", sa.Boolean(), nullable=False),
        sa.Column("case", sa.JSON(), nullable=False),
        sa.Column("acknowledged_by", sa.Text()),
        sa.Column("verdict", sa.Boolean()),
        sa.Column("silenced_until", WHOLE),
    )
    _index("alerts_by_group", "alerts", "group_id", "fired_at")
    _index("alerts_by_time", "alerts", "fired_at", "id")
    _index("alerts_open", "alerts", "fired_at", only="resolved_at IS NULL")
    op.create_table(
        "outbox",
        sa.Column("seq", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("message_id", NAME, nullable=False),
        sa.Column("alert", NAME, nullable=False),
        sa.Column("event", NAME, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("snapshot", sa.JSON(), nullable=False),
    )
    _index("outbox_by_alert", "outbox", "alert")
    op.create_table(
        "routes",
        sa.Column("name", NAME, primary_key=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("position", WHOLE, nullable=False),
        sa.Column("delivered", WHOLE, nullable=False, server_default="0"),
        sa.Column("failed", WHOLE, nullable=False, server_default="0"),
        sa.Column("attempts", WHOLE, nullable=False, server_default="0"),
        sa.Column("retry_at", sa.Double()),
        sa.Column("delivered_at", sa.Double()),
        sa.Column("last_error", sa.Text()),
        sa.Column("disabled", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "topics",
        sa.Column("id", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("first_at", WHOLE, nullable=False),
        sa.Column("last_at", WHOLE, nullable=False),
        sa.Column("ended_at", WHOLE),
        sa.Column("posts", WHOLE, nullable=False),
        sa.Column("words", sa.JSON(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("muted", sa.Boolean(), nullable=False),
        sa.Column("anchor", WHOLE),
    )
    _index("topics_by_time", "topics", "last_at", "id")
    op.create_table(
        "topic_slices",
        sa.Column("topic", WHOLE, primary_key=True),
        sa.Column("time", WHOLE, primary_key=True),
        sa.Column("posts", WHOLE, nullable=False, server_default="0"),
        sa.Column("hostile", WHOLE, nullable=False, server_default="0"),
        sa.Column("conflict", WHOLE, nullable=False, server_default="0"),
        sa.Column("strength", sa.Double(), nullable=False),
        sa.Column("words", sa.JSON(), nullable=False),
        sa.Column("typical", sa.JSON(), nullable=False),
    )
    _index("topic_slices_by_time", "topic_slices", "time", "topic", "posts", "hostile", "conflict")
    op.create_table(
        "topic_groups",
        sa.Column("group_id", NAME, primary_key=True),
        sa.Column("time", WHOLE, primary_key=True),
        sa.Column("topic", WHOLE, primary_key=True),
        sa.Column("posts", WHOLE, nullable=False, server_default="0"),
        sa.Column("hostile", WHOLE, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    _index("topic_groups_by_time", "topic_groups", "time")
    _index("topic_groups_by_topic", "topic_groups", "topic", "time")
    op.create_table(
        "topic_events",
        sa.Column("topic", WHOLE, nullable=False),
        sa.Column("time", WHOLE, nullable=False),
        sa.Column("kind", NAME, nullable=False),
        sa.Column("other", WHOLE),
    )
    _index("topic_events_by_other", "topic_events", "other")
    _index("topic_events_by_time", "topic_events", "time")
    _index("topic_events_by_topic", "topic_events", "topic")
    op.create_table(
        "erased_words",
        sa.Column("hash", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("posts", WHOLE, nullable=False, server_default="0"),
    )
    op.create_table(
        "reviews",
        sa.Column("post", WHOLE, primary_key=True),
        sa.Column("group_id", NAME, primary_key=True),
        sa.Column("time", WHOLE, nullable=False),
        sa.Column("violence", sa.Double(), nullable=False),
        sa.Column("decision", NAME),
    )
    _index("reviews_by_decision", "reviews", "decision", "time", "post")
    op.create_table(
        "corrections",
        sa.Column("post", WHOLE, primary_key=True),
        sa.Column("group_id", NAME, primary_key=True),
        sa.Column("attitude", NAME),
        sa.Column("violence", sa.Boolean()),
        sa.Column("conflict", sa.Boolean()),
        sa.Column("made_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "adjusters",
        sa.Column("version", WHOLE, primary_key=True, autoincrement=False),
        sa.Column("classifier", sa.Text(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", NAME, primary_key=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False, unique=True),
        sa.Column("can_act", sa.Boolean(), nullable=False),
        sa.Column("made_at", WHOLE, nullable=False),
    )
    op.create_table(
        "actions",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("time", WHOLE, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", NAME, nullable=False),
        sa.Column("target", NAME, nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
    )
    _index("actions_by_target", "actions", "target")
    op.bulk_insert(ledger, [{"id": 1, "author_key": secrets.token_bytes(32)}])
    op.bulk_insert(lease, [{"id": 1, "epoch": 0, "holder": "", "expires_at": 0}])
