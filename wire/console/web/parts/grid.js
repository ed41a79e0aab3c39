// A result's rows. They are added as they scroll into view, so a long result appears at once.

import { h } from "../lib/dom.js";
import { dialog } from "./widgets.js";

/** @import {Column, Row, Table} from "../lib/api.js" */

const cellsAtOnce = 2000;
const shownCharacters = 200;

/**
 * @param {Table} table
 * @returns {HTMLElement}
 */
export function grid({ columns, rows }) {
  const body = h("tbody", {
    dblclick: (/** @type {MouseEvent} */ event) => {
      const cell = /** @type {Element} */ (event.target).closest("td");
      if (!cell) return;
      const value = rows[/** @type {HTMLTableRowElement} */ (cell.parentElement).sectionRowIndex][cell.cellIndex - 1];
      if (value !== null) dialog(columns[cell.cellIndex - 1].name, h("pre", "value", value));
    },
  });
  const addRows = () => {
    const from = body.rows.length;
    const chunk = rows.slice(from, from + Math.max(60, Math.ceil(cellsAtOnce / Math.max(columns.length, 1))));
    body.append(...chunk.map((row, i) => gridRow(columns, row, from + i + 1)));
  };
  addRows();
  const headings = columns.map((column) => h("th", column.kind, h("div", {}, column.name), h("div", { class: "type", title: column.type }, column.type)));
  const scroll = () => {
    if (element.scrollTop + 3 * element.clientHeight > element.scrollHeight) addRows();
  };
  const element = h("div", { class: "grid", tabindex: 0, scroll },
    h("table", {}, h("thead", {}, h("tr", {}, h("th"), headings)), body),
    !rows.length && h("p", "muted padded", "No rows."));
  return element;
}

/**
 * @param {Column[]} columns
 * @param {Row} row
 * @param {number} number
 * @returns {HTMLElement}
 */
function gridRow(columns, row, number) {
  // A lone column, such as a plan or a definition, has the room to be shown whole.
  const whole = columns.length === 1;
  const cells = row.map((value, i) => {
    if (value === null) return h("td", `${columns[i].kind} null`, "NULL");
    if (whole) return h("td", `${columns[i].kind} whole`, value);
    return h("td", columns[i].kind, value.slice(0, shownCharacters).replace(/\r?\n/g, "↵"), value.length > shownCharacters && "…");
  });
  return h("tr", {}, h("th", {}, number), cells);
}
