// A post: its mentions marked, its text veiled if hostile, and what a moderator can do to it.

import { canAct, download, get, go, here, params, send } from "./api.js";
import { button, form, h } from "./dom.js";
import { badge, card, choices, groupLink, paged } from "./parts.js";
import { groupName, regionName, t, when } from "./words.js";

const ATTITUDES = ["hostile", "neutral", "positive"];
// A text is veiled even when it only may be hostile.
const DOUBTFUL = 0.3;

export function marked(text, mentions) {
  // Spans count code points, and JavaScript's strings do not.
  const letters = Array.from(text);
  const spans = mentions.flatMap((mention) => mention.spans.map((span) => [...span, mention.attitude]));
  const pieces = [];
  let at = 0;
  for (const [start, end, attitude] of spans.sort((a, b) => a[0] - b[0])) {
    if (start < at) continue;
    pieces.push(letters.slice(at, start).join(""), h("mark", { class: attitude }, letters.slice(start, end).join("")));
    at = end;
  }
  return h("p.text", { dir: "auto" }, pieces, letters.slice(at).join(""));
}

function veiled(text, reveal) {
  text.setAttribute("aria-hidden", "true");
  return h("div.veiled", {}, text, button(t("reveal"), reveal));
}

export const mentionBadges = (mention) =>
  h("span.mention", {},
    groupLink(mention.group),
    badge(t(`is.${mention.attitude}`), mention.attitude),
    mention.violence >= 0.5 && badge(t("violence"), "critical"),
    mention.slur && badge(t("slur"), "hostile"),
    mention.corrected && badge(t("corrected")));

export function postCard(post, view = {}) {
  const redraw = (changes, changed = post) => node.replaceWith(postCard(changed, { ...view, ...changes }));
  const harsh = view.harsh || post.mentions.some((m) => m.hostile >= DOUBTFUL || m.slur || m.violence >= 0.5);
  const text = post.text == null ? h("p.quiet", {}, t("gone")) : marked(post.text, post.mentions);
  const place = [when(post.time), post.source, post.region && regionName(post.region)].filter(Boolean);
  const editable = canAct() && post.text != null;
  const node = h("article.post", {},
    h("div.line.quiet", {},
      h("bdi", {}, place.join(" · ")),
      /^https?:\/\//i.test(post.url) && h("a", { href: post.url, target: "_blank", rel: "noreferrer" }, t("original"))),
    harsh && post.text != null && !view.shown ? veiled(text, () => redraw({ shown: true })) : text,
    h("div.line", {},
      post.mentions.map(mentionBadges),
      post.conflict >= 0.5 && badge(t("conflict").toLowerCase(), "warning"),
      editable && button(t("correct"), () => redraw({ editing: !view.editing, shown: true }), { kind: "plain" })),
    editable && view.editing && corrections(post, (changed) => redraw({}, changed)),
    view.actions);
  return node;
}

function corrections(post, show) {
  const path = (mention) => `/posts/${post.id}/corrections/${encodeURIComponent(mention.group)}`;
  const toggle = (label, mention, said, pressed) =>
    button(label, async () => show(await send("PUT", path(mention), said)), { pressed });
  async function erase() {
    if (!confirm(t("eraseSure"))) return;
    await send("DELETE", `/posts/${post.id}`);
    show(await get(`/posts/${post.id}`));
  }
  const clash = post.conflict >= 0.5;
  return h("div.corrections", {},
    post.mentions.map((mention) =>
      h("div.line", {},
        h("b", {}, groupName(mention.group)),
        ATTITUDES.map((attitude) => toggle(t(`is.${attitude}`), mention, { attitude }, mention.attitude === attitude)),
        toggle(t("violence"), mention, { violence: !(mention.violence >= 0.5) }, mention.violence >= 0.5),
        mention.corrected && button(t("undo"), async () => show(await send("DELETE", path(mention))), { kind: "plain" }))),
    h("div.line", {},
      post.mentions.length > 0 && toggle(t("conflict").toLowerCase(), post.mentions[0], { conflict: !clash }, clash),
      button(t("erase"), erase, { kind: "plain" })));
}

/** The posts that `query` picks, narrowed by the filters in the address. */
export async function postList(query) {
  const { show, q, from, to } = params();
  const kinds = { hostile: { attitude: "hostile" }, positive: { attitude: "positive" }, conflict: { label: "conflict" } };
  const wanted = { ...query, ...(from && { since: from, until: to }), ...kinds[show], q };
  const filters = [[t("all"), here({ show: null }), !show], ...Object.keys(kinds).map((kind) => [t(kind), here({ show: kind }), show === kind])];
  const section = card(t("posts"),
    h("div.controls", {},
      choices(filters),
      from && h("a.chip", { href: here({ from: null, to: null }) }, `${when(from)} – ${to ? when(to) : "…"} ✕`),
      form((values) => go(here(values)),
        h("input", { name: "q", type: "search", value: q, placeholder: t("searchPosts"), "aria-label": t("searchPosts") }),
        h("button", {}, t("search"))),
      button(t("csv"), () => download("/posts", wanted, "posts"), { kind: "plain" })),
    await paged("/posts", { ...wanted, limit: 10 }, (post) => postCard(post), t("noPosts")));
  section.id = "posts";
  return section;
}
