const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const find = document.getElementById("find");

function filterTopics() {
  const wanted = find.value.trim().toLowerCase().replaceAll("ё", "е");
  for (const topic of all("#topics .row")) {
    topic.hidden = !all(".words bdi, .cloud text", topic).some((w) => w.textContent.includes(wanted));
  }
  for (const rest of all("#topics .rest")) rest.open = Boolean(wanted);
  for (const part of all("#topics :is(.card, .rest)")) part.hidden = !all(".row:not([hidden])", part).length;
  document.getElementById("nothing").hidden = all("#topics .card:not([hidden])").length > 0;
}
find?.addEventListener("input", filterTopics);

function reveal(id) {
  const target = document.getElementById(id);
  if (!target) return;
  if (target.closest("[hidden]")) {
    find.value = "";
    filterTopics();
  }
  for (let at = target; at; at = at.parentElement) if (at.matches("details")) at.open = true;
  target.scrollIntoView();
}
document.addEventListener("click", ({ target }) => reveal(target.closest("a[href^='#']")?.hash.slice(1)));
reveal(location.hash.slice(1));

document.getElementById("unveil").addEventListener("change", ({ target }) => {
  for (const post of all(".folded")) post.open = target.checked;
});

for (const card of all(".switched")) {
  card.addEventListener("change", ({ target }) => {
    for (const grid of all("[data-measure]", card)) grid.hidden = grid.dataset.measure !== target.value;
  });
}
