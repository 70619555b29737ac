import { send } from "../api.js";
import { form, h } from "../dom.js";
import { card, empty, heading, table } from "../parts.js";
import { marked, mentionBadges } from "../posts.js";
import { percent, t } from "../words.js";

export function tryText() {
  const answer = h("div", { "aria-live": "polite" });
  async function judge({ text }) {
    const { mentions, conflict } = await send("POST", "/score", { text });
    const rows = mentions.map((m) => [mentionBadges(m), percent(m.hostile), percent(m.positive), percent(m.violence)]);
    const verdict = [
      marked(text, mentions),
      table([t("group"), t("is.hostile"), t("is.positive"), t("violence")], rows),
      h("p", {}, `${t("conflict")}: ${percent(conflict)}`),
    ];
    answer.replaceChildren(card(null, mentions.length ? verdict : empty(t("namesNobody"))));
  }
  const box = h("textarea", { name: "text", rows: 5, required: true, placeholder: t("tryHelp"), "aria-label": t("try") });
  return [heading(t("try")), card(null, form(judge, box, h("button.primary", {}, t("judge")))), answer];
}
