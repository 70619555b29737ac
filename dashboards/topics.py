"""The stories that are being told, and one of them up close."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.panels import choice, history, listing, live, page
from dashboards.queries import GRAIN, IN_RANGE

_PERIOD = f"time - time % {GRAIN} AS time"
_SLICES = f"grafana_topic_counts part JOIN grafana_topics ON id = topic WHERE {IN_RANGE}"
_CHOSEN = "topic = nullif(${topic:sqlstring}, '')::bigint"


def build() -> Dashboard:
    ranked = f"{_SLICES} AND NOT muted GROUP BY topic, label ORDER BY sum(part.posts) DESC, topic"
    choices = f"""
        SELECT topic || ': ' || label AS __text, topic::text AS __value FROM {ranked} LIMIT 500"""
    strongest = f"""
        SELECT {_PERIOD}, topic || ': ' || label AS metric, sum(part.posts) AS posts
        FROM {_SLICES} AND topic IN (SELECT topic FROM {ranked} LIMIT 10)
        GROUP BY 1, 2 ORDER BY 1"""
    every = f"""
        SELECT topic, label AS about, sum(part.posts) AS posts,
            sum(hostile) / sum(part.posts)::float AS "hostile share",
            sum(conflict) / sum(part.posts)::float AS "conflict share",
            to_timestamp(min(first_at)) AS "first seen", to_timestamp(max(last_at)) AS "last seen"
        FROM {ranked} LIMIT 200"""
    course = f"""
        SELECT {_PERIOD}, sum(hostile) AS hostile, sum(part.posts - hostile) AS "not hostile"
        FROM {_SLICES} AND {_CHOSEN} GROUP BY 1 ORDER BY 1"""
    groups = f"""
        SELECT group_id AS "group", sum(posts) AS posts, sum(hostile) AS hostile,
            sum(hostile) / sum(posts)::float AS "hostile share"
        FROM grafana_topic_groups WHERE {_CHOSEN} AND {IN_RANGE}
        GROUP BY 1 ORDER BY 2 DESC LIMIT 50"""
    panels = [
        history("The strongest topics", strongest, span=24),
        listing("Topics", every, links=["topic"], span=24),
        history("Topic $topic", course),
        listing("Groups in topic $topic", groups, links=["group"], height=8),
        *(
            live(
                f"{title}, live",
                f"max by (topic) (emberwatch_topic_{name}_ratio)",
                "topic {{topic}}",
                unit="percentunit",
                span=8,
            )
            for name, title in [
                ("strength", "Strength"),
                ("hostile", "Hostile share"),
                ("conflict", "Conflict share"),
            ]
        ),
    ]
    variables = [choice("topic", choices)]
    return page("topics", "topics", panels, variables=variables, console_page="/topics/${topic}")
