// A quick chart of a result, with a first guess at what to plot.

import { fill, h } from "../lib/dom.js";
import { count, parseTime } from "../lib/format.js";
import { drawPlot } from "./plot.js";
import { nothing, select } from "./widgets.js";

/** @import {Table} from "../lib/api.js" */
/** @import {Plot} from "./plot.js" */

const maxSeries = 8;
const maxBars = 200;

/**
 * A place that draws a plot at its own size, whenever that changes.
 * @param {() => Plot} describe
 * @returns {{element: HTMLElement, redraw: () => void}}
 */
export function plotArea(describe) {
  const element = h("div", "plot-area");
  const redraw = () => {
    if (!element.clientWidth) return;
    const plot = describe();
    if (plot.series.some((series) => series.data.length)) fill(element, drawPlot(plot, element.clientWidth, element.clientHeight));
    else fill(element, nothing("Nothing to plot", "Choose a column that has numbers."));
  };
  new ResizeObserver(redraw).observe(element);
  return { element, redraw };
}

/**
 * @param {Table} table
 * @returns {HTMLElement}
 */
export function chart(table) {
  const { columns, rows } = table;
  const numbers = [...columns.keys()].filter((i) => columns[i].kind === "number");
  if (!numbers.length || !rows.length) return nothing("Nothing to plot", "A chart needs rows, and a column of numbers.");

  // Column -1 is the row's number.
  let x = columns.findIndex((column) => column.kind !== "number");
  if (x < 0 && numbers.length > 1) x = 0;
  let ys = [numbers[numbers.length - 1]];
  /** @type {Plot["shape"]} */
  let shape = columns[x]?.kind === "time" || (rows.length > 30 && columns[x]?.kind !== "text") ? "line" : "bar";

  const area = plotArea(() => describePlot(table, shape, x, ys));
  const legend = h("div", "legend");
  const remark = h("span", "muted");
  const update = () => {
    fill(legend, numbers.map((i) => {
      const at = ys.indexOf(i);
      const change = () => {
        ys = at < 0 ? [...ys, i].slice(-maxSeries) : ys.filter((y) => y !== i);
        update();
      };
      return h("label", at < 0 ? {} : `series-${at}`, h("input", { type: "checkbox", checked: at >= 0, change }), columns[i].name);
    }));
    fill(remark, shape === "bar" && rows.length > maxBars && `The first ${maxBars} of ${count(rows.length)} rows`);
    area.redraw();
  };
  update();
  const chooseShape = (/** @type {string} */ value) => {
    shape = /** @type {Plot["shape"]} */ (value);
    update();
  };
  const chooseX = (/** @type {string} */ value) => {
    x = Number(value);
    update();
  };
  return h("div", "chart",
    h("div", "toolbar",
      select("Kind of chart", [["bar", "Bars"], ["line", "Lines"], ["scatter", "Points"]], shape, chooseShape),
      legend,
      h("span", "muted", "by"),
      select("Horizontal axis", [["-1", "row number"], ...columns.map((c, i) => /** @type {[string, string]} */ ([String(i), c.name]))], String(x), chooseX),
      remark),
    area.element);
}

/**
 * Each row is one mark: nothing is summed. Rows whose value is NULL or not finite are left out.
 * @param {Table} table
 * @param {Plot["shape"]} shape
 * @param {number} x
 * @param {number[]} ys
 * @returns {Plot}
 */
function describePlot({ columns, rows: all }, shape, x, ys) {
  const rows = shape === "bar" ? all.slice(0, maxBars) : all;
  const kind = columns[x]?.kind ?? "number";
  const labels = rows.map((row, i) => (x < 0 ? String(i + 1) : (row[x] ?? "NULL")));
  const labelled = shape === "bar" || kind === "text";
  // The axis shows times as the rows do, in the connection's zone.
  const wallClock = (/** @type {string} */ text) => parseTime(text.replace(/(?<=:[\d.]+)[+-][\d:]+$/, ""));
  const places = labels.map((label, i) => (labelled ? i : kind === "time" ? wallClock(label) : Number(label)));
  const series = ys.map((y) => ({
    name: columns[y].name,
    data: rows
      .map((row, i) => ({ x: places[i], y: Number(row[y] ?? NaN), note: `${labels[i]}\n${columns[y].name}: ${row[y]}` }))
      .filter((datum) => Number.isFinite(datum.x) && Number.isFinite(datum.y))
      .sort((a, b) => a.x - b.x),
  }));
  return { shape, series, labels: labelled ? labels : undefined, times: kind === "time" };
}
