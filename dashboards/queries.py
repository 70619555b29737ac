"""The two data sources: SQL views for history, and Prometheus for the present."""

from grafana_foundation_sdk.builders import prometheus
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.dashboard import AnnotationTarget, DataSourceRef

POSTGRES = DataSourceRef(type_val="grafana-postgresql-datasource", uid="emberwatch-postgres")
PROMETHEUS = DataSourceRef(type_val="prometheus", uid="emberwatch-prometheus")

FROM, TO = "$__unixEpochFrom()", "$__unixEpochTo()"
GRAIN = f"(CASE WHEN {TO} - {FROM} > 31 * 86400 THEN 86400 ELSE 3600 END)"
"""Hours, or days once the range is over a month."""
IN_RANGE = f"time > {FROM} - {GRAIN} AND time <= {TO}"
ALERT_IN_RANGE = f"started_at <= {TO} AND coalesce(resolved_at, {TO}) >= {FROM}"


def counts(group: str = "", facet: str = "") -> str:
    """The rows of one group in the time range, or those of every group."""
    whose = f"group_id = {group}" if group else "group_id <> '*'"
    whole = "" if facet else "AND value = ''"
    return (
        f"grafana_counts WHERE grain = {GRAIN} AND facet = '{facet}' AND {whose} {whole} "
        f"AND {IN_RANGE}"
    )


class Sql(Dataquery, AnnotationTarget, Builder["Sql"]):
    """The SDK has no type for a PostgreSQL query."""

    def __init__(self, sql: str, *, series: bool = False) -> None:
        self.sql = " ".join(sql.split())
        self.series = series

    def build(self) -> "Sql":
        return self

    def to_json(self) -> dict[str, object]:
        return {
            "refId": "A",
            "datasource": POSTGRES,
            "editorMode": "code",
            "format": "time_series" if self.series else "table",
            "rawQuery": True,
            "rawSql": self.sql,
        }


def promql(expression: str, legend: str) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(PROMETHEUS).ref_id("A")
    return query.expr(expression).legend_format(legend)
