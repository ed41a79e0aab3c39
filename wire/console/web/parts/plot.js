// Draws bars, lines or points as SVG.

import { svg } from "../lib/dom.js";

/** @typedef {{x: number, y: number, note: string}} Datum For an axis of labels, x is a label's index. */
/** @typedef {{name: string, data: Datum[]}} Series */

/**
 * @typedef {object} Plot
 * @property {"bar" | "line" | "scatter"} shape Bars need labels.
 * @property {Series[]} series
 * @property {string[]} [labels]
 * @property {boolean} [times] Whether x is in milliseconds since 1970.
 * @property {boolean} [whole] Whether y counts things.
 */

const margin = { top: 12, right: 28, bottom: 30 };
const characterWidth = 7;
const day = 86_400_000;

/**
 * @param {Plot} plot
 * @param {number} width
 * @param {number} height
 * @returns {SVGElement}
 */
export function drawPlot(plot, width, height) {
  const { shape, series, labels } = plot;
  const data = series.flatMap((one) => one.data);
  const [right, bottom] = [width - margin.right, height - margin.bottom];

  const yTicks = ticks(...extent([...data.map((d) => d.y), ...(shape === "bar" ? [0] : [])]), (bottom - margin.top) / 45, plot.whole);
  const y = scale(yTicks[0], yTicks[yTicks.length - 1], bottom, margin.top);
  const yLabels = axisLabels(yTicks);
  const left = Math.max(...yLabels.map((label) => label.length), 4) * characterWidth + 16;
  const [low, high] = labels ? [-0.5, labels.length - 0.5] : extent(data.map((d) => d.x), plot.times ? day : 1);
  const x = scale(low, high, left + (labels ? 0 : 8), right);
  const xTicks = labels ? labelTicks(labels, x(1) - x(0)) : (plot.times ? timeTicks : numberTicks)(low, high, (right - left) / 130);

  const marks = series.map((one, s) => {
    const note = (/** @type {Datum} */ d) => svg("title", {}, d.note);
    if (shape === "bar") {
      const bar = Math.min((x(1) - x(0)) * 0.8, 72 * series.length) / series.length;
      return one.data.map((d) =>
        svg("rect", { x: x(d.x) + (s - series.length / 2) * bar, y: Math.min(y(d.y), y(0)), width: bar, height: Math.abs(y(d.y) - y(0)) }, note(d)));
    }
    const line = shape === "line" && svg("polyline", { points: one.data.map((d) => `${x(d.x)},${y(d.y)}`).join(" ") });
    const faint = shape === "line" && one.data.length > 60;
    return [line, ...one.data.map((d) => svg("circle", { cx: x(d.x), cy: y(d.y), r: 3, class: faint ? "faint" : null }, note(d)))];
  });
  return svg("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `A ${shape} chart` },
    yLabels.map((label, i) => [
      svg("line", { x1: left, x2: right, y1: y(yTicks[i]), y2: y(yTicks[i]), class: yTicks[i] === 0 ? "zero" : null }),
      svg("text", { x: left - 8, y: y(yTicks[i]) + 4, "text-anchor": "end" }, label),
    ]),
    xTicks.map(([at, label]) => svg("text", { x: x(at), y: bottom + 19, "text-anchor": "middle" }, label)),
    marks.map((shapes, s) => svg("g", `series series-${s}`, shapes)));
}

/**
 * @param {number[]} values
 * @param {number} [unit] How far it reaches around a lone value.
 * @returns {[number, number]} A range that is never empty.
 */
function extent(values, unit = 1) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const pad = low === high ? Math.max(unit, Math.abs(low) * 1e-6) : 0;
  return [low === 0 ? 0 : low - pad, high + pad];
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} from
 * @param {number} to
 * @returns {(value: number) => number}
 */
function scale(low, high, from, to) {
  // Halves can be subtracted without overflow.
  return (value) => from + ((value / 2 - low / 2) / (high / 2 - low / 2)) * (to - from);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} about How many are wanted.
 * @param {boolean} [whole]
 * @returns {number[]} Round numbers that cover the range.
 */
function ticks(low, high, about, whole = false) {
  const rough = Math.max((high - low) / Math.max(about, 2), whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.ceil(high / step) - first + 1;
  // Near the limits of a double, the steps can't be counted.
  return length > 1 && length < 200 ? Array.from({ length }, (_, i) => (first + i) * step) : [low, high];
}

/**
 * @param {number[]} values
 * @returns {string[]} Short labels, unless two would be alike.
 */
function axisLabels(values) {
  const largest = Math.max(...values.map(Math.abs));
  const notation = largest >= 1e15 || largest < 1e-4 ? "scientific" : largest >= 1e5 ? "compact" : "standard";
  const short = values.map((value) => value.toLocaleString("en-US", { notation, useGrouping: "min2", maximumSignificantDigits: 5 }));
  return new Set(short).size === short.length ? short : values.map((value) => String(Number(value.toPrecision(15))));
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} about
 * @returns {[number, string][]}
 */
function numberTicks(low, high, about) {
  const values = ticks(low, high, about).filter((value) => value >= low && value <= high);
  return axisLabels(values).map((label, i) => [values[i], label]);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} about
 * @returns {[number, string][]}
 */
function timeTicks(low, high, about) {
  const rough = (high - low) / Math.max(about, 2);
  if (rough > 14 * day) return monthTicks(low, high, rough / (30 * day));
  const steps = [0.001, 0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600].map((seconds) => seconds * 1000);
  const step = steps.find((size) => size >= rough) ?? Math.ceil(rough / day) * day;
  const [from, to] = step >= day ? [0, 10] : step >= 60_000 ? [5, 16] : [11, step >= 1000 ? 19 : 23];
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => {
    const at = (first + i) * step;
    return [at, new Date(at).toISOString().slice(from, to).replace("T", " ")];
  });
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} rough Months from one to the next.
 * @returns {[number, string][]}
 */
function monthTicks(low, high, rough) {
  const step = [1, 2, 3, 6].find((months) => months >= rough) ?? Math.ceil(rough / 12) * 12;
  /** @type {[number, string][]} */
  const found = [];
  const at = new Date(low);
  at.setUTCHours(0, 0, 0, 0);
  for (at.setUTCMonth(0, 1); at.getTime() <= high; at.setUTCMonth(at.getUTCMonth() + step)) {
    if (at.getTime() >= low) found.push([at.getTime(), at.toISOString().slice(0, step < 12 ? 7 : 4)]);
  }
  return found;
}

/**
 * @param {string[]} labels
 * @param {number} spacing Pixels from one to the next.
 * @returns {[number, string][]} As many as fit.
 */
function labelTicks(labels, spacing) {
  const longest = labels.reduce((most, label) => Math.max(most, label.length), 0);
  const every = Math.ceil(((Math.min(longest, 10) + 1) * characterWidth) / spacing);
  const room = Math.floor((every * spacing) / characterWidth) - 1;
  return labels.flatMap((label, i) => (i % every ? [] : [[i, label.length > room ? `${label.slice(0, room - 1)}…` : label]]));
}
