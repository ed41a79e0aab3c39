// Writes CSV for a spreadsheet, by the rules of COPY's ESCAPE_FORMULAS.

import { h } from "./dom.js";

/** @import {Column, Row} from "./api.js" */

// Some programs trim a cell first, or take full-width signs for their own.
const formulaStart = /^(?:[\t\r\n]|[\0- \s\x85]*[=+\-@＝＋－＠])/;

/**
 * @param {string | null} value NULL is nothing at all, and the empty string is "".
 * @param {boolean} isNumber
 * @returns {string}
 */
function cell(value, isNumber) {
  if (value === null || isNumber) return value ?? "";
  const text = formulaStart.test(value) ? `'${value}` : value;
  // Semicolons and tabs separate cells in some locales.
  return /^$|^\s|\s$|[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A file that is built a row at a time. */
export class CsvFile {
  /** @param {Column[]} columns */
  constructor(columns) {
    this.columns = columns;
    /** @type {Blob[]} The browser may keep these on disk. */
    this.parts = [];
    // Excel reads UTF-8 only after a byte order mark.
    this.pending = `\uFEFF${columns.map((column) => cell(column.name, false)).join(",")}\r\n`;
  }

  /** @param {Row} row */
  add(row) {
    this.pending += `${row.map((value, i) => cell(value, this.columns[i].kind === "number")).join(",")}\r\n`;
    if (this.pending.length > 4 << 20) {
      this.parts.push(new Blob([this.pending]));
      this.pending = "";
    }
  }

  /** @param {string} name */
  save(name) {
    const href = URL.createObjectURL(new Blob([...this.parts, this.pending], { type: "text/csv" }));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
