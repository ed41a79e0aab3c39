// A result as a grid or a chart, with its download.

import { CsvFile } from "../lib/csv.js";
import { fill, h } from "../lib/dom.js";
import { chart } from "./chart.js";
import { grid } from "./grid.js";
import { button, tabs } from "./widgets.js";

/** @import {Table} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

/**
 * @param {Table} table
 * @param {Child} summary
 * @param {Child} [download] What stands for the button that saves these rows.
 * @returns {HTMLElement}
 */
export function resultView(table, summary, download = button("Download CSV", () => saveCsv(table))) {
  /** @type {{table: HTMLElement, chart?: HTMLElement}} */
  const views = { table: grid(table) };
  const body = h("div", "fill", views.table);
  const show = (/** @type {"table" | "chart"} */ view) => fill(body, (views[view] ??= chart(table)));
  return h("div", "result fill",
    h("div", "result-bar", tabs([["table", "Table"], ["chart", "Chart"]], "table", show), h("span", "summary", summary), download),
    body);
}

/** @param {Table} table */
export function saveCsv({ columns, rows }) {
  const file = new CsvFile(columns);
  for (const row of rows) file.add(row);
  file.save("result.csv");
}
