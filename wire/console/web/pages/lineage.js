// Lineage: what a table was made from and what was made from it, down to each column.

import { fetchRows } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { fullName, shortPath, words } from "../lib/format.js";
import { href } from "../lib/route.js";
import { Graph } from "../parts/graph.js";
import { errorBox, nothing, searchBox } from "../parts/widgets.js";
import { columnId, lineageOf, trace } from "./lineage-model.js";
import { describe } from "./tables.js";

/** @import {GraphEdge} from "../parts/graph.js" */
/** @import {ColumnLink, Lineage, Place} from "./lineage-model.js" */

/** The graph has the nearest tables on each side, up to this many. */
const maxPlaces = 40;
/** A card lists this many columns, and those of a trace, until the user asks for all. */
const maxColumns = 12;

/**
 * @param {HTMLElement} root
 * @param {Record<string, string>} params
 * @param {AbortSignal} signal
 */
export function showLineage(root, params, signal) {
  fill(root, h("div", "loading", "Loading…"));
  load(root, params, signal).catch((error) => fill(root, h("div", "content fill", errorBox(error))));
}

/**
 * @param {HTMLElement} root
 * @param {Record<string, string>} params
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function load(root, { catalog, schema, table, path }, signal) {
  const rows = await Promise.all([fetchRows("table-lineage", {}, signal), fetchRows("column-lineage", {}, signal)]);
  const lineage = lineageOf(...rows);
  const asked = table ? fullName({ catalog, schema, table }) : path;
  // The rows come with the latest write first.
  const focus = lineage.places.get(asked ?? lineage.tables[0]?.to ?? [...lineage.places.keys()][0]);
  const content = h("div", "content fill");
  fill(root, lineage.places.size > 0 && placeList(lineage, focus), content);
  if (!focus) {
    fill(content, nothing(asked ? `No lineage for ${asked}` : "There is no lineage yet",
      "It is recorded whenever a table is written from others: by INSERT, MERGE, CREATE TABLE ... AS, COPY INTO or a refresh."));
    return;
  }
  const view = new LineageView(lineage, focus);
  await view.addUnlinkedColumns(signal);
  fill(content, rows.some(({ more }) => more) && h("p", "problem padded", "There is more lineage than this page can load, so some is missing."), view.element);
  view.paint();
}

/**
 * @param {Place} place
 * @returns {string}
 */
function linkTo({ id, name }) {
  return href("lineage", name ?? { path: id });
}

/**
 * @param {Place} place
 * @returns {string}
 */
function shortName({ id, name }) {
  return name ? id.replace(/^deltasql\./, "") : shortPath(id);
}

/**
 * @param {Lineage} lineage
 * @param {Place} [focus]
 * @returns {HTMLElement}
 */
function placeList({ places }, focus) {
  const sorted = [...places.values()].sort((a, b) => Number(!a.name) - Number(!b.name) || a.id.localeCompare(b.id));
  const links = h("div", "tree");
  const paint = (wanted = "") => fill(links, sorted.filter(({ id }) => id.toLowerCase().includes(wanted.trim().toLowerCase())).map((place) =>
    h("a", { class: `leaf ${place.name ? "is-table" : "is-path"}`, href: linkTo(place), title: place.id, "aria-current": place === focus && "true" }, shortName(place))));
  paint();
  return h("aside", "side", searchBox("Filter tables", paint), links);
}

class LineageView {
  /** @type {[string, string] | undefined} The place and column that the user has clicked. */
  chosen;
  /** @type {Set<string>} The places that list all their columns. */
  unfolded = new Set();
  graph = new Graph("right");
  report = h("div", "trace");
  element = h("div", "fill");

  /**
   * @param {Lineage} lineage
   * @param {Place} focus
   */
  constructor(lineage, focus) {
    this.lineage = lineage;
    this.focus = focus;
    const links = [...lineage.tables, ...lineage.columns.map((link) => ({ from: link.source[0], to: link.target[0] }))];
    const sides = /** @type {const} */ (["from", "to"]).map((towards) => [...new Set(trace(links, focus.id, towards).map((link) => link[towards]))]);
    const ids = new Set([focus.id, ...sides.flatMap((side) => side.slice(0, maxPlaces))]);
    this.places = [...lineage.places.values()].filter(({ id }) => ids.has(id));
    const cut = sides.some((side) => side.length > maxPlaces);
    fill(this.element,
      h("div", "heading",
        h("div", "titles", h("h1", {}, focus.id), h("div", "muted", `What it was made from, and what was made from it${cut ? `: the nearest ${maxPlaces} tables each way` : ""}`)),
        focus.name && h("a", { class: "button", href: href("tables", focus.name) }, "Table")),
      this.graph.element, this.report);
  }

  /**
   * Lineage names only the columns that values flow through. A table that still exists gives the rest, and their order.
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async addUnlinkedColumns(signal) {
    for (let from = 0; from < this.places.length; from += 4) {
      await Promise.all(this.places.slice(from, from + 4).map(async (place) => {
        const description = place.name && place.type !== "VIEW" && (await describe(place.name, signal).catch(() => undefined));
        if (description) place.columns = new Set([...description.columns.map((column) => column.col_name ?? ""), ...place.columns]);
      }));
    }
  }

  paint() {
    const { columns, tables } = this.lineage;
    const start = this.chosen ? columnId(...this.chosen) : "";
    const [sources, uses] = [trace(columns, start, "from"), trace(columns, start, "to")];
    /** @type {Map<ColumnLink | string, string>} The class of each link and column of the trace. */
    const lit = new Map();
    for (const link of uses) lit.set(link, "onward").set(link.to, "onward");
    for (const link of sources) lit.set(link, "lit").set(link.from, "lit");
    lit.set(start, "lit");

    /** @type {Map<string, HTMLElement>} */
    const ports = new Map();
    const nodes = this.places.map((place) => ({ id: place.id, element: this.card(place, lit, ports) }));
    const drawn = columns.filter((link) => ports.has(link.from) && ports.has(link.to)).sort((a, b) => Number(lit.has(a)) - Number(lit.has(b)));
    /** @type {GraphEdge[]} */
    const edges = drawn.map((link) => ({
      from: link.source[0], to: link.target[0], fromPort: ports.get(link.from), toPort: ports.get(link.to),
      className: lit.get(link) ?? (start ? "dim" : ""), width: lit.has(link) ? 2.5 : 1.2,
    }));
    // A table that only decided which rows were written has no line between columns.
    const joined = new Set(edges.map(({ from, to }) => columnId(from, to)));
    for (const { from, to } of tables) {
      if (joined.has(columnId(from, to)) || !ports.has(from) || !ports.has(to)) continue;
      joined.add(columnId(from, to));
      edges.unshift({ from, to, fromPort: ports.get(from), toPort: ports.get(to), className: start ? "dashed dim" : "dashed" });
    }
    const hadFocus = this.graph.canvas.contains(document.activeElement);
    this.showReport(sources, uses);
    this.graph.draw(nodes, edges, nodes[this.places.indexOf(this.focus)].element);
    if (hadFocus) ports.get(start)?.focus({ preventScroll: true });
  }

  /**
   * @param {Place} place
   * @param {Map<ColumnLink | string, string>} lit
   * @param {Map<string, HTMLElement>} ports Gets the card's title under the place's id, and each column's row under its own.
   * @returns {HTMLElement}
   */
  card(place, lit, ports) {
    const title = h("a", { class: "card-head", href: linkTo(place), title: place.id },
      h("span", "muted", place.type === "PATH" ? "Files" : words(place.type), place.name && ` in ${place.name.schema}`),
      h("span", "card-title", place.name?.table ?? shortName(place)));
    ports.set(place.id, title);
    const shown = [...place.columns].filter((column, i) => i < maxColumns || this.unfolded.has(place.id) || lit.has(columnId(place.id, column)));
    const rows = shown.map((column) => {
      const id = columnId(place.id, column);
      const chosen = !!this.chosen && columnId(...this.chosen) === id;
      const click = () => {
        this.chosen = chosen ? undefined : [place.id, column];
        this.paint();
      };
      const row = h("button", { type: "button", class: `column ${lit.get(id) ?? ""}`, title: column, "aria-pressed": String(chosen), click }, column);
      ports.set(id, row);
      return row;
    });
    const unfold = () => {
      this.unfolded.add(place.id);
      this.paint();
    };
    const hidden = place.columns.size - shown.length;
    return h("div", `card place${place === this.focus ? " focus" : ""}`, title, rows,
      hidden > 0 && h("button", { type: "button", class: "column muted", click: unfold }, `${hidden} more…`));
  }

  /**
   * @param {ColumnLink[]} sources
   * @param {ColumnLink[]} uses
   */
  showReport(sources, uses) {
    if (!this.chosen) {
      fill(this.report, h("span", "muted", "Click a column to trace it to its sources. A dashed line is a table that was read, with no line between columns."));
      return;
    }
    const spell = (/** @type {[string, string]} */ [id, column]) => `${shortName(/** @type {Place} */ (this.lineage.places.get(id)))} › ${column}`;
    const chips = (/** @type {[string, string][]} */ ends, /** @type {string} */ className) =>
      [...new Set(ends.map(spell))].map((text) => h("span", `chip ${className}`, text));
    const made = new Set(sources.map((link) => link.to));
    const origins = sources.filter((link) => !made.has(link.from));
    const between = sources.filter((link) => made.has(link.from));
    fill(this.report, h("b", {}, spell(this.chosen)),
      !sources.length && h("span", "muted", "has no source column"),
      origins.length > 0 && [h("span", "muted", "comes from"), ...chips(origins.map((link) => link.source), "origin")],
      between.length > 0 && [h("span", "muted", "through"), ...chips(between.map((link) => link.source).reverse(), "")],
      uses.length > 0 && [h("span", "muted", "and goes into"), ...chips(uses.map((link) => link.target), "onward")]);
  }
}
