"""The few kinds of panel that the dashboards are made of, and the frame that they share."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

from dashboards.queries import ALERT_IN_RANGE, POSTGRES, PROMETHEUS, TO, Sql, promql

CONSOLE = "${console:raw}"
_CELL = "${__value.raw}"
_KEPT = "${__url_time_range}&${console:queryparam}"
# By column: where a click on a cell leads.
_LINKS = {
    "alert": {"Open in the console": f"{CONSOLE}/alerts/{_CELL}"},
    "group": {
        "Open the dashboard": f"/d/emberwatch-group?var-group={_CELL}&{_KEPT}",
        "Open in the console": f"{CONSOLE}/groups/{_CELL}",
    },
    "topic": {
        "Open the dashboard": f"/d/emberwatch-topics?var-topic={_CELL}&{_KEPT}",
        "Open in the console": f"{CONSOLE}/topics/{_CELL}",
    },
}
_COLOURS = {"hostile": "red", "conflict": "orange", "positive": "green", "neutral": "#8e9aab"}


def page(
    name: str,
    title: str,
    panels: Sequence[Builder[model.Panel]],
    *,
    variables: Sequence[Builder[model.VariableModel]] = (),
    since: str = "now-7d",
    alerts: str = "true",
    console_page: str = "/",
) -> model.Dashboard:
    """`alerts` is the SQL condition for the alerts that are drawn over the charts."""
    console = dashboard.TextBoxVariable("console").label("Console")
    marks = Sql(f"""
        SELECT started_at AS time, coalesce(resolved_at, {TO}) AS timeend,
            concat_ws(' ', kind, group_id, observed, 'posts against',
                      round(expected::numeric, 1), 'expected') AS text,
            concat_ws(',', severity, group_id) AS tags
        FROM grafana_alerts WHERE {ALERT_IN_RANGE} AND {alerts} ORDER BY fired_at DESC LIMIT 200""")
    annotation = dashboard.AnnotationQuery().name("Alerts").icon_color("red")
    siblings = dashboard.DashboardLink("Dashboards").type(model.DashboardLinkType.DASHBOARDS)
    outward = dashboard.DashboardLink("Console").type(model.DashboardLinkType.LINK)
    board = (
        dashboard.Dashboard(f"Emberwatch: {title}")
        .uid(f"emberwatch-{name}")
        .tags(["emberwatch"])
        .time(since, "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .variables([*variables, console.default_value("http://localhost:8700")])
        .annotation(annotation.enable(True).datasource(POSTGRES).target(marks))
        .link(siblings.tags(["emberwatch"]).include_vars(True))
        .link(outward.url(CONSOLE + console_page).target_blank(True))
    )
    for number, panel in enumerate(panels, 1):
        panel.build().id_val = number
        board.with_panel(panel)
    return board.build()


def choice(name: str, sql: str) -> dashboard.QueryVariable:
    variable = dashboard.QueryVariable(name).label(name.title()).datasource(POSTGRES)
    return variable.query(Sql(sql).sql).refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)


def figure(
    title: str,
    expression: str,
    *,
    unit: str = "short",
    red_from: float | None = None,
    words: Sequence[tuple[str, str]] = (),
    span: int = 4,
) -> stat.Panel:
    """One number, as it is now. `words` gives a text and a colour for 0, for 1 and so on."""
    steps = [model.Threshold(color="text")]
    if red_from is not None:
        steps.append(model.Threshold(value=red_from, color="red"))
    named = {str(value): model.ValueMappingResult(*word) for value, word in enumerate(words)}
    return (
        stat.Panel()
        .title(title)
        .datasource(PROMETHEUS)
        .with_target(promql(expression, title).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
        .mappings([model.ValueMap(named)] if words else [])
        .unit(unit)
        .span(span)
        .height(4)
    )


def live(
    title: str, expression: str, legend: str, *, unit: str = "short", span: int = 12
) -> timeseries.Panel:
    panel = _chart(title, unit, span).datasource(PROMETHEUS)
    return panel.with_target(promql(expression, legend).range())


def history(
    title: str, sql: str, *, unit: str = "short", stacked: bool = True, span: int = 12
) -> timeseries.Panel:
    """Bars, since a period with no posts has no row, and a line would bridge it."""
    mode = style.StackingMode.NORMAL if stacked else style.StackingMode.NONE
    return (
        _chart(title, unit, span)
        .description("By the hour, or by the UTC day when the range is over 31 days.")
        .datasource(POSTGRES)
        .with_target(Sql(sql, series=True))
        .draw_style(style.GraphDrawStyle.BARS)
        .bar_alignment(style.BarAlignment.AFTER)
        .fill_opacity(80 if stacked else 40)
        .stacking(common.StackingConfig().mode(mode))
    )


def listing(
    title: str, sql: str, *, links: Sequence[str] = (), span: int = 12, height: int = 9
) -> table.Panel:
    """Columns named "... share" are percentages, and those in `links` can be clicked."""
    panel = table.Panel().title(title).datasource(POSTGRES).with_target(Sql(sql))
    panel.override_by_regexp("/.* share/", _properties({"unit": "percentunit", "decimals": 1}))
    for column in links:
        targets = [{"title": words, "url": url} for words, url in _LINKS[column].items()]
        panel.override_by_name(column, _properties({"links": targets}))
    return panel.span(span).height(height)


def alert_list(condition: str = "true") -> table.Panel:
    sql = f"""
        SELECT id AS alert, to_timestamp(fired_at) AS fired, group_id AS "group", kind, severity,
            observed, round(expected::numeric, 1)::float AS expected,
            CASE WHEN history THEN 'history' WHEN resolved_at IS NOT NULL THEN 'resolved'
                 WHEN acknowledged THEN 'acknowledged' ELSE 'open' END AS state
        FROM grafana_alerts WHERE {ALERT_IN_RANGE} AND {condition}
        ORDER BY fired_at DESC LIMIT 200"""
    return listing("Alerts", sql, links=["alert", "group"], span=24, height=6)


def _chart(title: str, unit: str, span: int) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(style.LegendDisplayMode.LIST)
    tooltip = common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI)
    panel = timeseries.Panel().title(title).unit(unit).min(0).span(span).height(8)
    for name, colour in _COLOURS.items():
        fixed = {"color": {"mode": "fixed", "fixedColor": colour}}
        panel.override_by_name(name, _properties(fixed))
    return panel.legend(legend.placement(style.LegendPlacement.BOTTOM)).tooltip(tooltip)


def _properties(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(name, value) for name, value in values.items()]
