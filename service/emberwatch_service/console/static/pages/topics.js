import { allPeriods, canAct, get, go, here, link, params, refresh, send } from "../api.js";
import { chart } from "../chart.js";
import { button, form, h } from "../dom.js";
import * as parts from "../parts.js";
import { badge, card, heading } from "../parts.js";
import { chosenPeriod, iso, milliseconds } from "../periods.js";
import { postCard, postList } from "../posts.js";
import { day, groupName, number, percent, t, timezone, topicName, when } from "../words.js";

export async function topics() {
  const { window, control } = chosenPeriod("7d");
  const { order = "posts" } = params();
  const orders = parts.choices(["posts", "hostile"].map((key) => [t(key), here({ order: key }), key === order]));
  const list = await parts.paged("/topics", { ...window, order }, parts.topicRow, t("noTopics"));
  return [heading(t("topics"), orders, control), card(null, list)];
}

export async function topic(id) {
  const path = `/topics/${encodeURIComponent(id)}`;
  const story = await get(path);
  const life = Date.parse(story.last_at) - Date.parse(story.first_at);
  const every = ["1h", "6h", "1d"].find((step) => life < 90 * milliseconds(step)) ?? "1w";
  const [history, posts] = await Promise.all([allPeriods(`${path}/history`, { every, timezone }), postList({ topic: id })]);
  const points = history.map((period) => ({ time: period.time, value: period.strength }));
  const pick = (from, to) => go(`${here({ from: iso(from), to: iso(to) })}#posts`);
  const label = (values) => send("PATCH", path, values).then(refresh);
  const groups = story.groups.slice(0, 8).map((row) => ({
    label: groupName(row.group),
    href: link("groups", row.group),
    value: row.posts,
    part: row.hostile,
  }));
  return [
    heading(topicName(story), story.muted && badge(t("muted")), story.ended_at && badge(t("ended"))),
    h("p.quiet", {}, `${t("topic", { id })} · ${when(story.first_at)} – ${when(story.last_at)}`),
    canAct() &&
      h("div.controls.actions", {},
        form(label,
          h("input", { name: "name", value: story.name, maxlength: 200, placeholder: t("topicName"), "aria-label": t("topicName") }),
          h("button", {}, t("save"))),
        button(t("mute"), () => label({ muted: !story.muted }), { pressed: story.muted })),
    parts.tiles([
      [t("posts"), number(story.posts)],
      [t("strength"), percent(story.strength)],
      [t("hostile"), number(story.hostile), percent(story.hostile_share)],
      [t("conflict"), number(story.conflict), percent(story.conflict_share)],
    ]),
    card(t("strength"), chart(points, milliseconds(every), { label: t("strengthHelp"), format: percent, pick })),
    h("div.columns.wide-left", {},
      h("div.stack", {},
        card(t("wordsOverTime"), wordsOverTime(history, every.endsWith("h") ? when : day)),
        story.typical.length > 0 && card(t("typical"), h("div.list", {}, story.typical.slice(0, 3).map((post) => postCard(post)))),
        posts),
      h("div.stack", {},
        card(t("groups"), parts.ranking(groups)),
        story.events.length > 0 && card(t("events"), story.events.slice(-12).map((event) => lifeEvent(event, story.topic))))),
  ];
}

/** A few periods spread over its life, with each word that is new since the one before picked out. */
function wordsOverTime(periods, stamp) {
  const stride = Math.ceil(periods.length / 6);
  const shown = periods.filter((_, n) => (periods.length - 1 - n) % stride === 0);
  return h("div.list", {}, shown.map((period, n) => {
    const before = shown[n - 1]?.words.slice(0, 8) ?? period.words;
    const chips = period.words.slice(0, 8).map((word) => h("span.chip", { class: !before.includes(word) && "new" }, word));
    return h("div.dated", {}, h("span.quiet", {}, stamp(period.time)), h("div.chips", {}, chips));
  }));
}

function lifeEvent({ time, kind, topic, other }, own) {
  const name = (id) => h(id === own ? "span" : "a", { href: id !== own && link("topics", id) }, t("topic", { id }));
  const arrow = { birth: "← ", end: "→ " }[kind];
  return h("p.quiet", {}, `${when(time)} · `, name(topic), ` ${t(`event.${kind}`)} `, other != null && [arrow, name(other)]);
}
