// Phrases, names, numbers and times in the reader's language.

import { session } from "./api.js";
import phrases from "./phrases.js";

const CHOICE = "emberwatch-language";

export const language =
  localStorage.getItem(CHOICE) ?? (navigator.language.startsWith("ru") ? "ru" : "en");

export function switchLanguage() {
  localStorage.setItem(CHOICE, language === "ru" ? "en" : "ru");
  location.reload();
}

export const t = (key, values = {}) =>
  phrases[key][language === "ru" ? 1 : 0].replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const groupName = (id) => session.groups.get(id)?.names[language] ?? id ?? "";

export const regionName = (id) =>
  Object.hasOwn(session.regions, id) ? session.regions[id][language] : id || t("unknown");

export const topicName = (topic) =>
  topic.name ?? (topic.words.slice(0, 4).join(", ") || t("topic", { id: topic.topic }));

const whole = new Intl.NumberFormat(language, { maximumFractionDigits: 0 });
const small = new Intl.NumberFormat(language, { maximumFractionDigits: 1 });
const share = new Intl.NumberFormat(language, { style: "percent" });

export const number = (value) => (value == null ? "–" : (value < 10 ? small : whole).format(value));
export const percent = (value) => (value == null ? "–" : share.format(value));

export const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

export function when(time, parts = { ...DAY, ...CLOCK }) {
  const date = new Date(time);
  const year = parts.day && date.getFullYear() !== new Date().getFullYear() ? "numeric" : undefined;
  return date.toLocaleString(language, { ...parts, year });
}

export const day = (time) => when(time, DAY);
export const clock = (time) => when(time, CLOCK);
