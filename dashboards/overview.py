"""What is going on, and with whom."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.panels import alert_list, figure, history, listing, live, page
from dashboards.queries import counts

_STREAM = "'*'"


def _leaders(measure: str) -> str:
    return f"""
        SELECT time, group_id AS metric, {measure} FROM {counts()} AND group_id IN (
            SELECT group_id FROM {counts()}
            GROUP BY 1 HAVING sum({measure}) > 0 ORDER BY sum({measure}) DESC, 1 LIMIT 8)
        ORDER BY 1"""


def build() -> Dashboard:
    opened = "sum(max by (group, kind, severity) (emberwatch_alerts_open))"
    hostile = 'max by (group) (emberwatch_group_recent_posts{signal="hostile"})'
    learning = [("ready", "green"), ("still learning", "yellow")]
    groups = f"""
        SELECT group_id AS "group", sum(posts) AS posts, sum(hostile) AS hostile,
            sum(hostile) / sum(posts)::float AS "hostile share",
            sum(conflict) AS conflict, sum(violence) AS "calls to violence"
        FROM {counts()} GROUP BY 1 HAVING sum(posts) > 0 ORDER BY 3 DESC, 2 DESC LIMIT 100"""
    regions = f"""
        SELECT coalesce(nullif(value, ''), 'unknown') AS region, group_id AS "group",
            sum(hostile) AS hostile, sum(conflict) AS conflict, sum(posts) AS posts
        FROM {counts(facet="region")}
        GROUP BY 1, 2 HAVING sum(posts) > 0 ORDER BY 3 DESC, 5 DESC LIMIT 100"""
    panels = [
        figure("Open alerts", opened, red_from=1, span=6),
        figure("Calls to violence to review", "max(emberwatch_review_queue)", red_from=1, span=6),
        figure("Posts in the last hour", "max(emberwatch_recent_posts)", span=6),
        figure("Detector", "max(emberwatch_learning)", words=learning, span=6),
        alert_list(),
        # A parent group holds its children's posts, so groups must not be stacked.
        history("Hostile posts, by group", _leaders("hostile"), stacked=False),
        history("Posts about conflict, by group", _leaders("conflict"), stacked=False),
        listing("Groups", groups, links=["group"]),
        listing("Where", regions, links=["group"]),
        live("Hostile posts in the last hour, live", f"topk(8, {hostile} > 0)", "{{group}}"),
        history("All posts", f"SELECT time, posts FROM {counts(_STREAM)} ORDER BY 1"),
    ]
    return page("overview", "overview", panels)
