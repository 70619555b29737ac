"""One group: how it is talked of, where, and in which stories."""

from grafana_foundation_sdk.builders import table
from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.panels import alert_list, choice, figure, history, listing, page
from dashboards.queries import GRAIN, IN_RANGE, counts

_GROUP = "${group:sqlstring}"


def _split(facet: str, title: str) -> table.Panel:
    sql = f"""
        SELECT coalesce(nullif(value, ''), 'unknown') AS {facet}, sum(posts) AS posts,
            sum(hostile) AS hostile, sum(hostile) / sum(posts)::float AS "hostile share"
        FROM {counts(_GROUP, facet)}
        GROUP BY 1 HAVING sum(posts) > 0 ORDER BY 3 DESC, 2 DESC LIMIT 50"""
    return listing(title, sql, span=8)


def build() -> Dashboard:
    def recent(signal: str) -> str:
        return f'max(emberwatch_group_recent_posts{{group="$group",signal="{signal}"}})'

    def over_time(columns: str) -> str:
        return f"SELECT time, {columns} FROM {counts(_GROUP)} ORDER BY 1"

    # Not bound to the time range, or a quiet range would switch the page to another group.
    groups = """
        SELECT group_id FROM grafana_counts WHERE grain = 86400 AND facet = '' AND group_id <> '*'
        GROUP BY 1 ORDER BY sum(hostile) DESC, 1"""
    rates = f"""
        SELECT time, 1000.0 * ours.hostile / stream.posts AS hostile,
            1000.0 * ours.conflict / stream.posts AS conflict
        FROM (SELECT * FROM {counts(_GROUP)}) ours JOIN grafana_counts stream USING (time)
        WHERE stream.grain = {GRAIN} AND stream.facet = '' AND stream.group_id = '*'
            AND stream.value = '' AND stream.posts > 0 ORDER BY 1"""
    topics = f"""
        SELECT topic, label AS about, sum(part.posts) AS posts, sum(hostile) AS hostile,
            sum(hostile) / sum(part.posts)::float AS "hostile share"
        FROM grafana_topic_groups part JOIN grafana_topics ON id = topic
        WHERE group_id = {_GROUP} AND {IN_RANGE} AND NOT muted
        GROUP BY 1, 2 ORDER BY 4 DESC, 3 DESC LIMIT 50"""
    finer = 'violence AS "calls to violence", slurs, dangerous, aggressor, inferior, victim'
    ours = f"group_id = {_GROUP}"
    panels = [
        figure("Mentions in the last hour", recent("mentions"), span=6),
        figure("Hostile", recent("hostile"), span=6),
        figure("About conflict", recent("conflict"), span=6),
        figure("Calls to violence", recent("violence"), red_from=1, span=6),
        history("Attitude", over_time("hostile, posts - hostile - positive AS neutral, positive")),
        history("For every 1,000 posts in the stream", rates, stacked=False),
        history("What is said", over_time(finer), stacked=False),
        listing("Topics", topics, links=["topic"], height=8),
        _split("region", "Regions"),
        _split("source", "Sources"),
        _split("lang", "Languages"),
        alert_list(ours),
    ]
    return page(
        "group",
        "one group",
        panels,
        variables=[choice("group", groups)],
        alerts=ours,
        console_page="/groups/${group}",
    )
