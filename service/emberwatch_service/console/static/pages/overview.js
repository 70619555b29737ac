import { get, link, session } from "../api.js";
import { h } from "../dom.js";
import { alertRow, badge, card, empty, heading, table, tiles, topicRow } from "../parts.js";
import { stretch } from "../periods.js";
import { groupName, number, percent, t, when } from "../words.js";

export async function overview() {
  const { status } = session;
  if (!status.posts_until) return welcome();
  const [open, past, rising, topics] = await Promise.all([
    get("/alerts", { status: "open" }),
    get("/alerts", { status: "resolved", limit: 3 }),
    get("/groups/rising", { limit: 8 }),
    get("/topics", { ...stretch("7d"), muted: false, limit: 6 }),
  ]);
  const posts = status.matched + status.unmatched;
  return [
    heading(t("overview")),
    tiles([
      [t("postsRead"), number(posts)],
      [t("nameAGroup"), number(status.matched), percent(status.matched / posts)],
      [t("setAside"), number(status.rejected)],
      [t("analysedUntil"), status.analysed_until ? when(status.analysed_until) : "–"],
    ]),
    card(t("openAlerts"), open.items.length ? h("div.list", {}, open.items.map(alertRow)) : empty(t("allCalm"))),
    h("div.columns", {},
      card(t("risingGroups"), h("p.quiet", {}, t("lastDay")), risingTable(rising.items)),
      card(t("leadingTopics"), topics.items.length ? h("div.list", {}, topics.items.map(topicRow)) : empty(t("noTopics")))),
    past.items.length > 0 && card(t("pastAlerts"), h("div.list", {}, past.items.map(alertRow))),
  ];
}

function risingTable(rows) {
  if (!rows.length) return empty(t("noPosts"));
  const name = (row) => [
    h("a", { href: link("groups", row.group) }, groupName(row.group)),
    row.rising && [" ", badge(`↑ ${t("rising")}`, "hostile")],
  ];
  return table(
    [t("group"), t("hostile"), t("expected"), t("mentions")],
    rows.map((row) => [name(row), number(row.observed), number(row.expected), number(row.mentions)]),
  );
}

const welcome = () => [
  heading(t("welcome")),
  card(null,
    h("p", {}, t("welcomeFile")), h("pre", {}, "emberwatch ingest result.json"),
    h("p", {}, t("welcomeKafka")), h("pre", {}, "emberwatch run --kafka localhost:9092 --topic posts"),
    h("p", {}, t("welcomeHttp"), " ", h("a", { href: "/docs", target: "_blank" }, t("apiDocs")))),
];
