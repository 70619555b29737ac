// The stretch of time that a page shows. It ends at the latest post, so an archive shows too.

import { here, params, session } from "./api.js";
import { choices } from "./parts.js";
import { t, timezone } from "./words.js";

const UNITS = { m: 60e3, h: 3600e3, d: 86400e3, w: 7 * 86400e3 };
const STEPS = { "1d": "1h", "7d": "3h", "30d": "12h", "365d": "1w", "1825d": "4w" };

export const milliseconds = (span) => parseInt(span) * UNITS[span.at(-1)];
export const iso = (time) => new Date(time).toISOString();

export function stretch(span) {
  const { posts_from, posts_until, now } = session.status;
  const end = Date.parse(posts_until ?? now);
  const start = Math.max(end - milliseconds(span), Date.parse(posts_from ?? now) - UNITS.h);
  return { since: iso(start), until: iso(end), timezone };
}

/** The stretch that the address asks for, its step, and the control that changes it. */
export function chosenPeriod(usual = "30d") {
  const span = Object.hasOwn(STEPS, params().span) ? params().span : usual;
  const options = Object.keys(STEPS).map((key) => [t(key), here({ span: key, from: null, to: null }), key === span]);
  const window = stretch(span);
  // A young deployment has less to show than was asked for, and so shows it in finer steps.
  const covered = Date.parse(window.until) - Date.parse(window.since);
  const every = STEPS[Object.keys(STEPS).find((key) => milliseconds(key) >= covered)];
  return { window, every, control: choices(options) };
}
