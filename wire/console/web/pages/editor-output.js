// What one run of the editor gave: each statement's result, the notices, and any error.

import { fill, h } from "../lib/dom.js";
import { count, counted, duration } from "../lib/format.js";
import { href } from "../lib/route.js";
import { resultView, saveCsv } from "../parts/result.js";
import { button, errorBox, nothing, tabs } from "../parts/widgets.js";

/** @import {Fault, Outcome, Reader, Table} from "../lib/api.js" */
/** @typedef {{number: number, outcome: Outcome, table?: Table}} Step */

/** Of a long script, only the last results and notices are kept. */
const maxSteps = 30;
const maxNotices = 200;

export class Output {
  /** @type {Step[]} */
  steps = [];
  /** @type {Table | undefined} The rows of the statement that runs. */
  table;
  /** The number of the last statement that was no query. It might write twice if run again, and those before it might read other rows. */
  lastChange = 0;
  notices = h("div", "notices");

  /** @type {Reader} */
  reader = {
    columns: (columns) => (this.table = { columns, rows: [] }),
    row: (row) => this.table?.rows.push(row),
    done: (outcome) => {
      const number = (this.steps.at(-1)?.number ?? 0) + 1;
      this.steps = [...this.steps.slice(1 - maxSteps), { number, outcome, table: this.table }];
      if (!this.table || !outcome.tag.startsWith("SELECT")) this.lastChange = number;
      this.table = undefined;
    },
    notice: ({ severity, message }) => {
      if (this.notices.childElementCount === maxNotices) this.notices.firstChild?.remove();
      this.notices.append(h("div", severity === "WARNING" ? "warning" : {}, message));
      this.notices.scrollTop = this.notices.scrollHeight;
    },
  };

  /**
   * @param {HTMLElement} place
   * @param {string} text What is being run.
   * @param {(statement: string) => Promise<void>} downloadWhole
   */
  constructor(place, text, downloadWhole) {
    this.place = place;
    this.text = text;
    this.downloadWhole = downloadWhole;
    fill(place, this.notices, h("div", "loading", "Running…"));
  }

  /**
   * @param {Fault} fault
   * @returns {number | undefined} Where in the text it lies, or else where its statement starts.
   */
  placeOf(fault) {
    const start = this.steps.at(-1)?.outcome.end ?? 0;
    return fault.position ?? start + (/^(?:[\s;]|--.*|\/\*[^]*?\*\/)*/.exec(this.text.slice(start))?.[0].length ?? 0);
  }

  /** @param {HTMLElement} [error] */
  finish(error) {
    const { steps } = this;
    // An error may have rolled back what the queries read.
    if (error && steps.length) this.lastChange = Infinity;
    const body = h("div", "fill");
    const show = (/** @type {string} */ index) => fill(body, this.view(steps[Number(index)]));
    const first = steps.findLastIndex((step) => step.table);
    const chosen = String(first < 0 ? steps.length - 1 : first);
    const choices = steps.map((step, i) => /** @type {[string, string]} */ ([String(i), `${step.number}. ${step.table ? step.outcome.tag.replace(/[ \d]+$/, "") : step.outcome.tag}`]));
    const bar = steps.length > (error ? 0 : 1) && h("div", "steps", tabs(choices, chosen, show));
    fill(this.place, error, this.notices, bar, body);
    if (steps.length) show(chosen);
    else if (!error) fill(body, nothing("There was no statement to run"));
    this.notices.scrollTop = this.notices.scrollHeight;
    if (bar) bar.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * @param {Step} step
   * @returns {HTMLElement}
   */
  view({ number, outcome, table }) {
    const timing = [duration(outcome.millis), " · ", h("a", { href: href("queries", { id: outcome.statementId }) }, "Profile")];
    if (!table) return h("div", "done", h("span", "badge good", outcome.tag), h("span", "muted", timing));
    const rows = outcome.more ? `The first ${count(table.rows.length)} rows` : counted(table.rows.length, "row");
    return resultView(table, [rows, outcome.cut && ", long values cut", " · ", ...timing], this.downloadButton(outcome, table, number > this.lastChange));
  }

  /**
   * @param {Outcome} outcome
   * @param {Table} table
   * @param {boolean} repeatable
   * @returns {HTMLElement}
   */
  downloadButton(outcome, table, repeatable) {
    if (!outcome.more && !outcome.cut) return button("Download CSV", () => saveCsv(table));
    if (!repeatable) return button("Download what is shown as CSV", () => saveCsv(table));
    const statement = this.text.slice(outcome.start, outcome.end);
    const all = button("Download all as CSV", () => this.downloadWhole(statement).catch((error) => this.place.prepend(errorBox(error))));
    all.title = "Runs the query again, without a limit";
    return all;
  }
}
