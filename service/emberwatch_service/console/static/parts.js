// The pieces that pages share.

import { get, link, session } from "./api.js";
import { button, h, nodes } from "./dom.js";
import { groupName, number, percent, regionName, t, topicName, when } from "./words.js";

export const card = (title, ...children) =>
  h("section.card", {}, title && h("h2", {}, title), children);

export const heading = (title, ...controls) =>
  h("div.heading", {}, h("h1", {}, title), h("div.controls", {}, controls));

export const empty = (...text) => h("p.empty", {}, text);

export const badge = (text, kind = "") => h("span.badge", { class: kind }, text);

export const chips = (words) => h("div.chips", {}, words.map((word) => h("span.chip", {}, word)));

export const groupLink = (id) => h("a", { href: link("groups", id) }, groupName(id));

/** Each option is [label, address, chosen]. */
export const choices = (options) =>
  h("nav.choices", {}, options.map(([label, href, on]) => h("a", { href, "aria-current": on && "true" }, label)));

/** Each tile is [label, value, detail]. */
export const tiles = (items) =>
  h("dl.tiles", {}, items.map(([label, value, detail]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value, detail && h("small", {}, detail)))));

/** Rows of {label, href, value, part}, as bars of `value` with `part` picked out. */
export function ranking(rows) {
  if (!rows.length) return empty(t("nothing"));
  const most = Math.max(...rows.map((row) => row.value));
  const width = (value) => ({ width: `${(100 * value) / most}%` });
  return h("ol.ranking", {}, rows.map(({ label, href, value, part }) =>
    h("li", { title: part != null && `${t("hostile")}: ${number(part)}` },
      h(href ? "a" : "span", { href }, label),
      h("b", {}, number(value)),
      h("span.track", {}, h("i.bar", { style: width(value) }), h("i.above", { style: width(part ?? 0) })))));
}

export const table = (heads, rows) =>
  h("table", {},
    h("thead", {}, h("tr", {}, heads.map((head) => h("th", { scope: "col" }, head)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))))));

/** A list from the API that grows by a page at a time. */
export async function paged(path, query, render, none) {
  const list = h("div.list");
  const foot = h("div.foot");
  async function load(cursor) {
    const page = await get(path, { ...query, cursor });
    list.append(...page.items.map(render));
    const rest = page.next ? button(t("more"), () => load(page.next)) : !list.children.length && empty(none);
    foot.replaceChildren(...nodes(rest));
  }
  await load();
  return [list, foot];
}

export const alertTitle = (alert) => t(`title.${alert.kind}`, { group: groupName(alert.group) });

export const alertBadges = (alert) => [
  badge(t(alert.severity), alert.status === "open" ? alert.severity : ""),
  alert.status === "resolved" && badge(t("resolved")),
  alert.history && badge(t("history")),
  Date.parse(alert.silenced_until) > Date.parse(session.status.now) && badge(t("did.silence")),
  alert.acknowledged_by && badge(t("acknowledgedBy", { name: alert.acknowledged_by })),
];

export function alertRow(alert) {
  const figures = t("figures", { observed: number(alert.observed), expected: number(alert.expected) });
  const places = Object.keys(alert.regions).slice(0, 3).map(regionName).join(", ");
  const facts = [figures, t("since", { time: when(alert.started_at) }), places].filter(Boolean);
  return h("a.alert", { href: link("alerts", alert.id), class: alert.status === "open" && alert.severity },
    h("div.line", {}, h("strong", {}, alertTitle(alert)), alertBadges(alert)),
    h("div.quiet", {}, facts.join(" · ")),
    alert.words.length > 0 && chips(alert.words.slice(0, 6)));
}

const narrowest = (ids) => ids.filter((id) => !session.groups.get(id)?.children.some((child) => ids.includes(child)));

export const topicRow = (topic) =>
  h("a.topic", { href: link("topics", topic.topic) },
    h("div.line", {},
      h("strong", {}, topicName(topic)),
      topic.hostile_share >= 0.05 && badge(`${percent(topic.hostile_share)} ${t("is.hostile")}`, "hostile"),
      topic.muted && badge(t("muted"))),
    h("div.quiet", {}, `${t("posts")}: ${number(topic.posts)} · `,
      narrowest(topic.groups.map(({ group }) => group)).slice(0, 3).map(groupName).join(", ")));
