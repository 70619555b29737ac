import { allPeriods, download, get, go, here, link, params, session } from "../api.js";
import { chart, trendPoints } from "../chart.js";
import { button, h } from "../dom.js";
import * as parts from "../parts.js";
import { card, empty, groupLink, heading, ranking } from "../parts.js";
import { chosenPeriod, iso, milliseconds } from "../periods.js";
import { postList } from "../posts.js";
import { groupName, language, number, percent, regionName, t } from "../words.js";

const SIGNALS = ["hostile", "conflict", "mentions"];

export function groups() {
  const sorted = [...session.groups.values()].sort((a, b) => groupName(a.group).localeCompare(groupName(b.group), language));
  const list = h("ul.directory");
  function show(typed) {
    const fits = (group) => Object.values(group.names).some((name) => name.toLowerCase().includes(typed));
    list.replaceChildren(...sorted.filter(fits).map((group) => h("li", {}, groupLink(group.group))));
  }
  show("");
  const oninput = (event) => show(event.target.value.trim().toLowerCase());
  const box = h("input", { type: "search", placeholder: t("findGroup"), "aria-label": t("findGroup"), oninput });
  return [heading(t("groups"), box), card(null, list)];
}

export async function group(id) {
  const { region, source } = params();
  const signal = SIGNALS.find((name) => name === params().signal) ?? "hostile";
  const { window, every, control } = chosenPeriod();
  const path = `/groups/${encodeURIComponent(id)}`;
  const trendQuery = { group: id, region, source, every, ...window };
  const [trend, regions, sources, together, topics, alerts, posts] = await Promise.all([
    allPeriods("/trends", trendQuery),
    get(`${path}/breakdown`, { ...window, by: "region", limit: 6 }),
    get(`${path}/breakdown`, { ...window, by: "source", limit: 6 }),
    get(`${path}/together`, { ...window, limit: 6 }),
    get("/topics", { ...window, group: id, limit: 5 }),
    get("/alerts", { since: window.since, group: id, limit: 3 }),
    postList({ group: id, region, source, ...window }),
  ]);
  const sum = (name) => trend.reduce((total, row) => total + row[name], 0);
  const tile = (name) => [t(name), number(sum(name)), sum("mentions") > 0 && percent(sum(name) / sum("mentions"))];
  const pick = (from, to) => go(`${here({ from: iso(from), to: iso(to), show: signal === "mentions" ? null : signal })}#posts`);
  const facet = (found, key, name) =>
    ranking(found.items.map((row) => ({
      label: name(row.value),
      href: row.value ? here({ [key]: row.value }) : null,
      value: row.mentions,
      part: row.hostile,
    })));
  return [
    heading(groupName(id), control),
    family(session.groups.get(id)),
    parts.tiles([[t("mentions"), number(sum("mentions"))], tile("hostile"), tile("positive"), tile("conflict")]),
    card(null,
      h("div.controls", {},
        parts.choices(SIGNALS.map((name) => [t(name), here({ signal: name }), name === signal])),
        region && h("a.chip", { href: here({ region: null }) }, `${regionName(region)} ✕`),
        source && h("a.chip", { href: here({ source: null }) }, `${source} ✕`),
        button(t("csv"), () => download("/trends", trendQuery, id), { kind: "plain" })),
      chart(trendPoints(trend, signal), milliseconds(every), { label: t(signal), pick })),
    h("div.columns.wide-left", {},
      h("div.stack", {},
        alerts.items.length > 0 && card(t("alerts"), h("div.list", {}, alerts.items.map(parts.alertRow))),
        card(t("topics"), topics.items.length ? h("div.list", {}, topics.items.map(parts.topicRow)) : empty(t("noTopics"))),
        posts),
      h("div.stack", {},
        card(t("regions"), facet(regions, "region", regionName)),
        card(t("sources"), facet(sources, "source", (value) => value || t("unknown"))),
        together.items.length > 0 &&
          card(t("together"), ranking(together.items.map((row) => ({
            label: groupName(row.group),
            href: link("groups", row.group),
            value: row.posts,
            part: row.hostile,
          })))))),
  ];
}

function family(known) {
  const line = (label, ids = []) =>
    ids.length > 0 && h("p.quiet", {}, `${label}: `, ids.map((id, n) => [n > 0 && ", ", groupLink(id)]));
  return [line(t("partOf"), known?.parents), line(t("includes"), known?.children)];
}
