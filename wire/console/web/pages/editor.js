// The SQL editor. There is one for the life of the tab, so its results and connection outlast a look at another page.

import { Failure } from "../lib/api.js";
import { Connection, hasEnded } from "../lib/connection.js";
import { CsvFile } from "../lib/csv.js";
import { fill, h } from "../lib/dom.js";
import { counted, duration, fullName, sqlName } from "../lib/format.js";
import { href } from "../lib/route.js";
import { Drafts } from "../parts/drafts.js";
import { CatalogTree } from "../parts/tree.js";
import { button, errorBox, nothing, select } from "../parts/widgets.js";
import { Output } from "./editor-output.js";

/** @import {Reader} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

const runKeys = navigator.platform.startsWith("Mac") ? "⌘ Enter" : "Ctrl Enter";

const example = `SELECT date_add(DATE '2025-01-01', int(id)) AS day,
       round(100 + id + 12 * sin(id / 3)) AS orders
FROM range(90);`;

/** @type {Editor | undefined} */
let editor;

/** @returns {Editor} */
function theEditor() {
  return (editor ??= new Editor());
}

/** @param {HTMLElement} root */
export function showEditor(root) {
  theEditor().show(root);
}

/**
 * Puts a statement in the editor, and leaves it to the user to run.
 * @param {string} statement
 */
export function openInEditor(statement) {
  theEditor().waiting = statement;
  location.hash = href("editor");
}

class Editor {
  /** A statement that another page has sent. */
  waiting = "";
  running = false;
  connection = new Connection(() => this.showState());
  drafts = new Drafts(() => this.labelRunButton());
  tree = new CatalogTree((name) =>
    h("button", { type: "button", title: `Insert ${fullName(name)}`, click: () => this.drafts.current.type(fullName(name)) }, name.table));
  runButton = button("Run", () => this.run(), "primary");
  cancelButton = button("Cancel", () => this.connection.cancel().catch((error) => fill(this.progress, errorBox(error))));
  progress = h("span", "muted progress");
  state = h("span", "toolbar");
  output = h("section", "output fill", nothing("Results appear here",
    "Run takes the selection or, without one, everything. Outside BEGIN, each statement commits by itself.",
    button("Try an example", () => this.tryExample())));
  element = h("div", { class: "content fill", keydown: (event) => this.press(event) },
    h("div", "toolbar bar", this.runButton, this.cancelButton, h("kbd", {}, runKeys), this.progress, this.state),
    this.drafts.bar, this.drafts.frame, this.output);

  constructor() {
    this.cancelButton.disabled = true;
    addEventListener("beforeunload", (event) => {
      if (this.running || this.connection.state?.transaction === "open") event.preventDefault();
    });
  }

  /** @param {HTMLElement} root */
  show(root) {
    this.tree.attach(root, this.element);
    this.tree.load();
    this.connection.open().catch((error) => fill(this.state, h("span", "problem", error.message)));
    if (this.waiting) this.drafts.add(this.waiting);
    this.waiting = "";
    this.drafts.current.input.focus();
    this.drafts.current.follow();
  }

  labelRunButton() {
    const label = this.drafts.current.chosen().selected ? "Run selection" : "Run";
    if (this.runButton.textContent !== label) fill(this.runButton, label);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.run();
    }
  }

  tryExample() {
    this.drafts.add(example);
    this.run();
  }

  showState() {
    const { state } = this.connection;
    if (!state) {
      fill(this.state, h("span", "muted", "Not connected"));
      return;
    }
    this.drafts.setDialect(state.dialect);
    const setDialect = (/** @type {string} */ dialect) =>
      this.execute(`SET dialect = '${dialect}'`, {}).catch((error) => fill(this.output, this.explain(error))).finally(() => this.showState());
    fill(this.state,
      state.transaction === "open" && h("span", "badge warn", "In a transaction"),
      state.transaction === "failed" && h("span", "badge bad", "Transaction failed: ROLLBACK"),
      h("span", { class: "muted", title: "The current catalog and schema" }, sqlName(...[state.catalog, state.schema].filter(Boolean))),
      select("Dialect", [["default", "Default dialect"], ["spark", "Spark dialect"]], state.dialect, setDialect));
  }

  /**
   * Runs text with the buttons and the clock set to match.
   * @param {string} text
   * @param {Reader} reader
   * @param {() => string} [download] Asks for the whole result, and says how far it has come.
   * @returns {Promise<void>}
   */
  async execute(text, reader, download) {
    if (this.running) throw new Failure({ message: "A statement is still running." });
    const start = performance.now();
    let done = 0;
    /** @type {Reader["done"]} */
    const countDone = (outcome) => {
      done++;
      reader.done?.(outcome);
    };
    const clock = setInterval(() => fill(this.progress, download?.() ?? `Running for ${duration(performance.now() - start)}${done ? `, ${counted(done, "statement")} done` : ""}`), 100);
    const setRunning = (/** @type {boolean} */ running) => {
      this.running = this.runButton.disabled = running;
      this.cancelButton.disabled = !running;
    };
    setRunning(true);
    try {
      await this.connection.run(text, { ...reader, done: countDone }, !!download);
    } finally {
      clearInterval(clock);
      fill(this.progress);
      setRunning(false);
    }
  }

  /** @returns {Promise<void>} */
  async run() {
    const code = this.drafts.current;
    const all = code.input.value;
    const { text, start } = code.chosen();
    if (this.running || !text.trim()) return;
    code.unmark();
    // The button is about to be disabled, and would drop the focus.
    if (document.activeElement === this.runButton) code.input.focus();
    /** @type {string | undefined} */
    let dialect;
    const output = new Output(this.output, text, (statement) => this.download(statement, dialect));
    try {
      await this.execute(text, output.reader);
      dialect = this.connection.state?.dialect;
      output.finish();
    } catch (error) {
      const canceled = error instanceof Failure && error.fault.state === "57014";
      const place = error instanceof Failure && error.fault.state && !canceled && !hasEnded(error) ? output.placeOf(error.fault) : undefined;
      // The text may have been edited meanwhile.
      const at = place !== undefined && code.input.value === all && code.mark(start + place);
      output.finish(this.explain(error, at && h("div", "muted", `Line ${at.line}, column ${at.column}`)));
    }
    if (output.lastChange) this.tree.load();
  }

  /**
   * @param {unknown} error
   * @param {Child} [place]
   * @returns {HTMLElement}
   */
  explain(error, place) {
    const reconnect = () => this.connection.replace().then(() => fill(this.output), (failure) => fill(this.output, errorBox(failure)));
    return errorBox(error, hasEnded(error) ? h("p", {}, button("Connect again", reconnect)) : place);
  }

  /**
   * Runs a query again, for all its rows. A file that would lack some is not saved.
   * @param {string} statement
   * @param {string} [dialect] The one that it ran in.
   * @returns {Promise<void>}
   */
  async download(statement, dialect) {
    let file = new CsvFile([]);
    let rows = 0;
    /** @type {Reader} */
    const reader = {
      columns: (columns) => (file = new CsvFile(columns)),
      row: (row) => {
        file.add(row);
        rows++;
      },
    };
    if (dialect !== this.connection.state?.dialect) throw new Failure({ message: "The dialect has changed, so run the query again first." });
    await this.execute(statement, reader, () => `Downloading: ${counted(rows, "row")}`);
    file.save("result.csv");
  }
}
