// The table browser: a table's columns and details, with its files, history and rows in files of their own.

import { fetchRows } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, count, fullName, localTime, sqlName, words } from "../lib/format.js";
import { href } from "../lib/route.js";
import { sqlBlock } from "../parts/highlight.js";
import { CatalogTree } from "../parts/tree.js";
import { button, errorBox, facts, list, loadInto, nothing, tabs } from "../parts/widgets.js";
import { openInEditor } from "./editor.js";
import { filesView } from "./table-files.js";
import { historyView, rowsView } from "./table-history.js";

/** @import {NamedRow} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {TableName} from "../lib/format.js" */
/** @typedef {{columns: NamedRow[], info: Map<string, string>}} Description */

const tree = new CatalogTree((name) => h("a", { href: href("tables", name), title: fullName(name) }, name.table));

/**
 * @param {HTMLElement} root
 * @param {Record<string, string>} params
 * @param {AbortSignal} signal
 */
export function showTables(root, { catalog, schema, table }, signal) {
  const name = catalog && schema && table ? { catalog, schema, table } : undefined;
  const content = h("div", "content fill");
  tree.current = name ? fullName(name) : "";
  tree.attach(root, content);
  const listed = tree.load();
  loadInto(content, signal, async () => {
    if (name) return tableView(name, signal);
    await listed;
    if (tree.tableCount()) return nothing("Choose a table", "See its columns, its files and its history, and its rows at any version.");
    const example = "CREATE TABLE numbers AS SELECT id, id * id AS square FROM range(1000);";
    return nothing("There are no tables yet", "Tables that you make, or are given a privilege on, appear here.",
      button("Make one in the editor", () => openInEditor(example)));
  });
}

/**
 * @param {TableName} name
 * @param {AbortSignal} signal
 * @returns {Promise<Description>}
 */
export async function describe(name, signal) {
  const rows = await fetchRows("describe", name, signal);
  // The columns end at the first row that has no type, or at the heading of the partition columns.
  const end = rows.findIndex((row) => !row.data_type);
  const details = rows.findIndex((row) => !row.data_type && row.col_name?.startsWith("# Detailed"));
  const info = details < 0 ? [] : rows.slice(details + 1).filter((row) => row.data_type);
  return { columns: end < 0 ? rows : rows.slice(0, end), info: new Map(info.map((row) => [row.col_name ?? "", row.data_type ?? ""])) };
}

/**
 * @param {TableName} name
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
async function tableView(name, signal) {
  const description = await describe(name, signal);
  const { info } = description;
  const type = info.get("Type") ?? "TABLE";
  const isDelta = info.get("Provider") === "delta";
  // Someone who may only insert can see the columns, and no more.
  const detail = isDelta ? (await fetchRows("detail", name, signal).catch(() => []))[0] : undefined;

  /** @type {Record<string, (signal: AbortSignal) => Promise<Child>>} */
  const views = {
    Columns: async (signal) => columnsView(description, await fetchRows("required", name, signal), detail),
    Rows: (signal) => rowsView(name, { countable: isDelta }, signal),
    ...(isDelta && { History: (signal) => historyView(name, signal), Files: (signal) => filesView(name, signal) }),
    Details: (signal) => detailsView(name, description, detail, signal),
  };
  const body = h("div", "fill");
  // Back returns to the tab. It is not in the address, which another site could choose.
  const show = (/** @type {string} */ view) => {
    history.replaceState({ view }, "");
    loadInto(body, signal, views[view]);
  };
  const first = Object.hasOwn(views, history.state?.view) ? history.state.view : "Columns";
  signal.throwIfAborted();
  show(first);
  const pipeline = info.get("Pipeline");
  return [
    h("div", "heading",
      h("div", "titles", h("div", "muted", `${name.catalog} › ${name.schema}`),
        h("h1", {}, name.table, h("span", "badge plain", words(type) + (["MANAGED", "EXTERNAL"].includes(type) ? " table" : ""))),
        info.has("Comment") && h("p", {}, info.get("Comment"))),
      h("div", "toolbar",
        pipeline && h("a", { class: "button", href: href("pipelines", { name: pipeline }) }, "Pipeline"),
        h("a", { class: "button", href: href("lineage", name) }, "Lineage"),
        button("Query", () => openInEditor(`SELECT * FROM ${fullName(name)} LIMIT 100;`), "primary"))),
    detail && facts([["Size", bytes(detail.sizeInBytes)], ["Files", count(detail.numFiles)], ["Columns", count(description.columns.length)],
      ["Last changed", localTime(detail.lastModified)], ["Owner", info.get("Owner")]], "figures"),
    h("div", "tab-bar", tabs(Object.keys(views).map((view) => [view, view]), first, show)),
    body,
  ];
}

/**
 * @param {Description} description
 * @param {NamedRow[]} required The columns that take no NULL.
 * @param {NamedRow} [detail]
 * @returns {HTMLElement}
 */
function columnsView({ columns }, required, detail) {
  const role = (/** @type {string} */ key, /** @type {string} */ label, /** @type {NamedRow} */ column) =>
    JSON.parse(detail?.[key] ?? "[]").some((/** @type {string} */ name) => [column.col_name, sqlName(column.col_name ?? "")].includes(name)) && h("span", "badge plain", label);
  return h("div", "scroll padded", list(columns, [
    ["", (_, i) => i + 1, "number muted narrow"],
    ["Name", (column) => [column.col_name, role("partitionColumns", "Partition", column), role("clusteringColumns", "Clustering", column)], "name"],
    ["Type", (column) => [column.data_type, required.some((row) => row.column_name === column.col_name) && h("span", "muted", " NOT NULL")], "code"],
    ["Comment", (column) => column.comment],
  ]));
}

/**
 * @param {TableName} name
 * @param {Description} description
 * @param {NamedRow | undefined} detail
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>}
 */
async function detailsView(name, { info }, detail, signal) {
  const definition = await fetchRows("definition", name, signal).then(([row]) => sqlBlock(row.createtab_stmt ?? ""), errorBox);
  const shownElsewhere = ["View Text", "View Original Text", "Comment", ...(detail ? ["Table Properties"] : [])];
  /** @type {[string, Child][]} */
  const pairs = [...info].filter(([label]) => !shownElsewhere.includes(label));
  if (detail) {
    pairs.push(["Id", detail.id], ["Created", detail.createdAt && localTime(detail.createdAt)],
      ["Protocol", `reader ${detail.minReaderVersion}, writer ${detail.minWriterVersion}`],
      ["Features", JSON.parse(detail.tableFeatures ?? "[]").join(", ")]);
  }
  const properties = Object.entries(JSON.parse(detail?.properties ?? "{}"));
  return h("div", "scroll padded", facts(pairs),
    properties.length > 0 && [h("h2", {}, "Properties"), facts(properties)],
    h("h2", {}, "Definition"), definition);
}
