import { canAct, here, params, send } from "../api.js";
import { button, h } from "../dom.js";
import { card, choices, heading, paged } from "../parts.js";
import { postCard } from "../posts.js";
import { groupName, t } from "../words.js";

export async function reviews() {
  const { decision } = params();
  const filters = [null, "confirmed", "dismissed"].map((key) => [t(key ?? "waiting"), here({ decision: key }), key == decision]);
  return [
    heading(t("reviews"), choices(filters)),
    h("p.quiet", {}, t("reviewHelp")),
    card(null, await paged("/reviews", { decision, limit: 20 }, review, t("queueEmpty"))),
  ];
}

function review({ post, group, decision }) {
  const path = `/reviews/${post.id}/${encodeURIComponent(group)}`;
  const choice = (label, chosen) =>
    button(label, async () => {
      const changed = await send("PUT", path, { decision: chosen });
      node.replaceWith(review({ post: changed, group, decision: chosen }));
    }, { pressed: decision === chosen });
  const actions = canAct() &&
    h("div.line", {}, h("b", {}, groupName(group)), choice(t("confirm"), "confirmed"), choice(t("dismiss"), "dismissed"));
  const node = h("div", {}, postCard(post, { harsh: true, actions }));
  return node;
}
