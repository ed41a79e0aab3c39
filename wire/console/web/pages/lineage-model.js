// The lineage tables as a graph of tables, and one of columns.

import { fullName } from "../lib/format.js";

/** @import {NamedRow} from "../lib/api.js" */
/** @import {TableName} from "../lib/format.js" */
/** @import {Link} from "../lib/layout.js" */
/** @typedef {{id: string, name?: TableName, type: string, columns: Set<string>}} Place A table, a view or a path. */
/** @typedef {Link & {source: [string, string], target: [string, string]}} ColumnLink Each end is a place's id and a column. */
/** @typedef {{places: Map<string, Place>, tables: Link[], columns: ColumnLink[]}} Lineage */

/**
 * @param {string} place
 * @param {string} column
 * @returns {string}
 */
export function columnId(place, column) {
  return JSON.stringify([place, column]);
}

/**
 * @param {NamedRow[]} tableRows
 * @param {NamedRow[]} columnRows
 * @returns {Lineage}
 */
export function lineageOf(tableRows, columnRows) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  const placeOf = (/** @type {NamedRow} */ row, /** @type {string} */ end) => {
    const table = row[`${end}_table_name`];
    const name = table ? { catalog: row[`${end}_table_catalog`] ?? "", schema: row[`${end}_table_schema`] ?? "", table } : undefined;
    const id = name ? fullName(name) : row[`${end}_path`];
    if (id && !places.has(id)) places.set(id, { id, name, type: row[`${end}_type`] ?? "TABLE", columns: new Set() });
    return places.get(id ?? "");
  };
  const tables = tableRows.flatMap((row) => {
    const [source, target] = row.source_table_name || row.source_path ? [placeOf(row, "source"), placeOf(row, "target")] : [];
    return source && target && source !== target ? [{ from: source.id, to: target.id }] : [];
  });
  const columns = columnRows.flatMap((row) => {
    const [source, target] = [placeOf(row, "source"), placeOf(row, "target")];
    const [from, to] = [row.source_column_name, row.target_column_name];
    if (!source || !target || !from || !to) return [];
    source.columns.add(from);
    target.columns.add(to);
    if (source === target && from === to) return [];
    return [/** @type {ColumnLink} */ ({ from: columnId(source.id, from), to: columnId(target.id, to), source: [source.id, from], target: [target.id, to] })];
  });
  return { places, tables, columns };
}

/**
 * Follows links from one end to the other, for as long as there are any.
 * @template {Link} L
 * @param {L[]} links
 * @param {string} start
 * @param {"from" | "to"} towards "from" leads to the sources.
 * @returns {L[]} The nearest first.
 */
export function trace(links, start, towards) {
  const leaving = Map.groupBy(links, (link) => link[towards === "from" ? "to" : "from"]);
  const seen = new Set([start]);
  const found = [];
  // A set's loop also visits what is added meanwhile.
  for (const id of seen) {
    for (const link of leaving.get(id) ?? []) {
      found.push(link);
      seen.add(link[towards]);
    }
  }
  return found;
}
