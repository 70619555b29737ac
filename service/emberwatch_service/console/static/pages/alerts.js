import { allPeriods, canAct, get, here, link, params, refresh, send, session } from "../api.js";
import { chart, trendPoints } from "../chart.js";
import { button, h } from "../dom.js";
import * as parts from "../parts.js";
import { card, empty, heading, ranking } from "../parts.js";
import { iso, milliseconds } from "../periods.js";
import { postCard } from "../posts.js";
import { number, regionName, t, timezone, when } from "../words.js";

export async function alerts() {
  const { status } = params();
  const filters = [null, "open", "resolved"].map((key) => [t(key ?? "all"), here({ status: key }), key == status]);
  const list = await parts.paged("/alerts", { status }, parts.alertRow, t("noAlerts"));
  return [heading(t("alerts"), parts.choices(filters)), card(null, list)];
}

export async function alert(id) {
  const found = await get(`/alerts/${encodeURIComponent(id)}`);
  const period = [t("since", { time: when(found.started_at) }), found.resolved_at && ` – ${when(found.resolved_at)}`];
  return [
    heading(parts.alertTitle(found), parts.alertBadges(found)),
    h("p.quiet", {}, period),
    canAct() && actions(found),
    found.kind === "silence" ? card(null, h("p", {}, t("checkCollector"))) : await theCase(found),
    found.actions.length > 0 &&
      card(t("log"), found.actions.map((done) => h("p.quiet", {}, `${when(done.time)} · ${done.actor}: ${t(`did.${done.action}`)}`))),
  ];
}

function actions(found) {
  const act = (method, what, body) => () => send(method, `/alerts/${found.id}/${what}`, body).then(refresh);
  const judge = (label, verdict) => {
    const pressed = found.verdict === verdict;
    return button(label, act("POST", "verdict", { verdict: pressed ? null : verdict }), { pressed });
  };
  const silenced = Date.parse(found.silenced_until) > Date.parse(session.status.now);
  return h("div.controls.actions", {},
    !found.acknowledged_by && button(t("acknowledge"), act("POST", "acknowledge"), { kind: "primary" }),
    h("span.line", {}, judge(t("real"), true), judge(t("falseAlarm"), false)),
    h("span.line", {},
      h("span.quiet", {}, silenced ? t("silencedUntil", { time: when(found.silenced_until) }) : t("silenceFor")),
      silenced
        ? button(t("unsilence"), act("DELETE", "silence"))
        : ["1h", "6h", "1d"].map((span) => button(t(span), act("POST", "silence", { span })))));
}

async function theCase(found) {
  const signal = found.kind === "conflict" ? "conflict" : "hostile";
  const [trend, ...evidence] = await Promise.all([
    trendAround(found, signal),
    ...found.quotes.map((quote) => get(`/posts/${quote.id}`)),
  ]);
  const during = { from: found.started_at, to: found.resolved_at, show: signal };
  const everything = found.kind === "topic" ? link("topics", found.topic, during) : link("groups", found.group, during);
  const counted = (values, name) => ranking(Object.entries(values).map(([key, value]) => ({ label: name(key), value })));
  return [
    parts.tiles([
      [t("observed"), number(found.observed)],
      [t("expected"), number(found.expected)],
      [t("who"), t(`voices.${found.voices}`), t("authorsTexts", found)],
      [t("calls"), number(found.calls_to_violence)],
    ]),
    h("div.columns.wide-left", {},
      h("div.stack", {},
        trend,
        card(t("evidence"),
          evidence.length ? h("div.list", {}, evidence.map((post) => postCard(post))) : empty(t("noEvidence")),
          h("p", {}, h("a", { href: `${everything}#posts` }, `${t("allPosts")} →`)))),
      h("div.stack", {},
        (found.words.length > 0 || found.topic != null) &&
          card(t("about"), parts.chips(found.words),
            found.topic != null && h("p", {}, h("a", { href: link("topics", found.topic) }, `${found.topic_name ?? t("followTopic")} →`))),
        found.groups.length > 1 && card(t("groups"), parts.chips(found.groups.map(parts.groupLink))),
        Object.keys(found.regions).length > 0 && card(t("regions"), counted(found.regions, regionName)),
        Object.keys(found.sources).length > 0 && card(t("sources"), counted(found.sources, String)))),
  ];
}

async function trendAround(found, signal) {
  if (!found.group) return null;
  const start = Date.parse(found.started_at);
  const end = Date.parse(found.resolved_at ?? session.status.posts_until);
  const every = end - start > milliseconds("3d") ? "6h" : "1h";
  const window = { since: iso(start - 36 * milliseconds(every)), until: iso(end + 6 * milliseconds(every)) };
  const rows = await allPeriods("/trends", { group: found.group, every, timezone, ...window });
  return card(parts.groupLink(found.group), chart(trendPoints(rows, signal), milliseconds(every), { label: t(signal) }));
}
