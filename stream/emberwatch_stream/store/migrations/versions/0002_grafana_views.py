"""Views for dashboards. They hold no post's text, link or author, and no secret.

Times stay Unix seconds, so that a filter on a view reaches the index of its table.
"""

from alembic import op

revision = "0002"
down_revision = "0001"

WORD = {"sqlite": "json_extract(words, '$[{}][0]')", "postgresql": "(words -> {} ->> 0)"}
VIEWS = {
    "grafana_counts": """
        SELECT grain, facet, group_id, value, time, posts, hostile, positive, slurs,
               conflict, contact, negative_tone, positive_tone,
               violence, individual, superior, inferior, victim, aggressor, dangerous
        FROM rollups""",
    "grafana_alerts": """
        SELECT id, kind, group_id, topic, severity, started_at, fired_at, resolved_at,
               observed, expected, history, acknowledged_by IS NOT NULL AS acknowledged, verdict
        FROM alerts""",
    "grafana_topics": """
        SELECT id, coalesce(name, nullif(ltrim({words}), ''), 'topic') AS label,
               first_at, last_at, ended_at, posts, muted
        FROM topics WHERE posts > 0""",
    "grafana_topic_counts": """
        SELECT topic, time, posts, hostile, conflict, strength FROM topic_slices""",
    "grafana_topic_groups": "SELECT topic, group_id, time, posts, hostile FROM topic_groups",
}


def upgrade() -> None:
    word = WORD[op.get_bind().dialect.name]
    words = " || ".join(f"coalesce(' ' || {word.format(rank)}, '')" for rank in range(4))
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query.format(words=words)}")
