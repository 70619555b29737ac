// Picks the page for the address, and frames it.

import { Refusal, get, go, hasToken, refresh, session, useToken } from "./api.js";
import { button, form, h, nodes } from "./dom.js";
import { alert, alerts } from "./pages/alerts.js";
import { group, groups } from "./pages/groups.js";
import { overview } from "./pages/overview.js";
import { reviews } from "./pages/reviews.js";
import { topic, topics } from "./pages/topics.js";
import { tryText } from "./pages/try.js";
import { card, heading } from "./parts.js";
import { language, switchLanguage, t } from "./words.js";

// For each section, its list and the page of one thing in it.
const SECTIONS = {
  "": [overview],
  alerts: [alerts, alert],
  groups: [groups, group],
  topics: [topics, topic],
  reviews: [reviews],
  try: [tryText],
};
const REFRESH_EVERY = 30_000;

let latest = 0;

async function render() {
  const turn = ++latest;
  const [, section, id] = location.pathname.split("/");
  const main = document.querySelector("main");
  main.setAttribute("aria-busy", "true");
  let page;
  try {
    await load();
    page = [notices(), await SECTIONS[section][id ? 1 : 0](id && decodeURIComponent(id))];
  } catch (error) {
    if (!(error instanceof Refusal)) console.error(error);
    if (error.status === 401) session.status = null;
    page = error.status === 401 ? signIn() : failure(error);
  }
  if (turn !== latest) return;
  document.querySelector("header").replaceChildren(...frame(section));
  main.replaceChildren(...nodes(page));
  main.removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent} · Emberwatch`;
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

async function load() {
  session.status = await get("/status");
  if (session.groups.size) return;
  const [known, regions] = await Promise.all([get("/groups"), fetch("/console/regions.json")]);
  session.regions = await regions.json();
  session.groups = new Map(known.items.map((one) => [one.group, one]));
}

function frame(current) {
  const caller = session.status?.caller;
  const tab = (section) =>
    h("a", { href: `/${section}`, "aria-current": section === current && "page" }, t(section || "overview"));
  return [
    h("a.brand", { href: "/" }, h("img", { src: "/console/ember.svg", alt: "" }), "Emberwatch"),
    h("nav", {}, Object.keys(SECTIONS).map(tab)),
    h("div.line", {},
      button(language === "ru" ? "English" : "Русский", switchLanguage, { kind: "plain" }),
      caller?.signed_in && button(`${t("signOut")} (${caller.name})`, () => useToken(null), { kind: "plain" })),
  ];
}

function notices() {
  const { made_up, learning, posts_until, problems } = session.status;
  return [
    made_up && h("p.notice", {}, t("madeUp")),
    learning && posts_until && h("p.notice", {}, t("learning")),
    problems.map((problem) => h("p.notice.critical", {}, problem)),
  ];
}

const signIn = () => [
  heading(t("signIn")),
  card(null,
    hasToken() && h("p.notice.critical", {}, t("tokenWrong")),
    form(({ token }) => useToken(token.trim()),
      h("input", { name: "token", type: "password", required: true, placeholder: t("token"), "aria-label": t("token") }),
      h("button.primary", {}, t("signIn"))),
    h("p.quiet", {}, t("tokenHelp")),
    h("pre", {}, "emberwatch tokens --add NAME --act")),
];

const failure = (error) => [heading(t("failed")), card(null, h("p", {}, error.message), button(t("again"), refresh))];

addEventListener("popstate", render);
addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='/']:not([target])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(anchor.href);
});
setInterval(() => location.pathname === "/" && session.status && !document.hidden && render(), REFRESH_EVERY);
document.documentElement.lang = language;
render();
