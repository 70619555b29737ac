// Counts as bars, against the band in which they usually fall.

import { h, svg } from "./dom.js";
import { clock, day, number, t, when } from "./words.js";

const HEIGHT = 220;
const MARGIN = { top: 12, right: 4, bottom: 24, left: 42 };

/**
 * `points` are {time, value, low, high}, in order, and may leave periods out. Each is `step`
 * milliseconds long. `pick(start, end)`, if given, is called when a bar is chosen.
 */
export function chart(points, step, { label, format = number, pick }) {
  if (!points.length) return h("p.empty", {}, t("nothing"));
  const periods = points.map((point) => ({ ...point, time: Date.parse(point.time) }));
  const banded = periods.some((point) => point.high != null);
  const readout = h("span.readout");
  const canvas = h("div.canvas");
  new ResizeObserver(() => {
    if (!canvas.clientWidth) return;
    canvas.replaceChildren(draw(periods, step, canvas.clientWidth, { label, format, pick, readout }));
  }).observe(canvas);
  const keys = [["bar", label], ...(banded ? [["band", t("usualRange")], ["above", t("aboveUsual")]] : [])];
  const legend = keys.map(([kind, name]) => h("span", {}, h(`i.${kind}`), name));
  return h("figure.chart", {}, canvas, h("figcaption", {}, legend, readout));
}

function draw(periods, step, width, { label, format, pick, readout }) {
  const end = periods.at(-1).time + step;
  const start = Math.min(periods[0].time, end - 12 * step);
  const tallest = Math.max(...periods.map((point) => Math.max(point.value, point.high ?? 0)));
  const tick = roundStep(Math.max(tallest, format === number ? 4 : 0.04) / 4);
  const top = tick * Math.max(Math.ceil(tallest / tick), 1);
  const floor = HEIGHT - MARGIN.bottom;
  const x = (time) => MARGIN.left + ((time - start) / (end - start)) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => floor - (value / top) * (floor - MARGIN.top);
  const slot = x(start + step) - x(start);

  const grid = [];
  for (let level = 0; level <= top * 1.001; level += tick) {
    grid.push(
      svg("line", { class: "grid", x1: MARGIN.left, x2: width, y1: y(level), y2: y(level) }),
      svg("text", { x: MARGIN.left - 6, y: y(level) + 4, "text-anchor": "end" }, format(level)),
    );
  }
  const hourly = end - start <= 2 * 86400e3;
  const unit = hourly ? 1 : Math.ceil(86400e3 / step);
  const stride = unit * Math.ceil((hourly ? 60 : 110) / slot / unit);
  for (let time = start; x(time) < width - (hourly ? 36 : 80); time += stride * step) {
    grid.push(svg("text", { x: x(time), y: HEIGHT - 6 }, hourly ? clock(time) : day(time)));
  }

  const columns = periods.map(({ time, value, low, high }) => {
    const usual = high == null ? "" : ` (${t("usualRange").toLowerCase()}: ${format(low)}–${format(high)})`;
    const text = `${step < 86400e3 ? when(time) : day(time)}: ${format(value)}${usual}`;
    const block = (kind, from, to, gap = 0) =>
      svg("rect", { class: kind, x: x(time) + gap, width: slot - 2 * gap, y: y(to), height: y(from) - y(to) });
    return svg(
      "g",
      {
        class: pick ? "column pickable" : "column",
        onpointerenter: () => (readout.textContent = text),
        onclick: () => pick?.(time, time + step),
      },
      svg("title", {}, text),
      block("reach", 0, top),
      high != null && block("band", low, high),
      block(high != null && value > high ? "above" : "bar", 0, value, slot > 3 ? slot * 0.16 : 0),
    );
  });
  return svg("svg", { width, height: HEIGHT, role: "img", "aria-label": label }, grid, columns);
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

/** Rows of /trends as points. */
export const trendPoints = (rows, signal) =>
  rows.map((row) => ({
    time: row.time,
    value: row[signal],
    low: row[`${signal}_expected_low`],
    high: row[`${signal}_expected_high`],
  }));
