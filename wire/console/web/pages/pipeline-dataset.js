// A pipeline's dataset, as a card in the graph and in full beside it.

import { Failure } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, counted, localTime, parseTableName, shortPath, words } from "../lib/format.js";
import { href } from "../lib/route.js";
import { sqlBlock } from "../parts/highlight.js";
import { errorBox, facts, list, meter, statusBadge, tone } from "../parts/widgets.js";
import { isRefreshed } from "./pipeline-model.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {TableName} from "../lib/format.js" */
/** @import {Dataset, Progress} from "./pipeline-model.js" */

/**
 * @param {Dataset} dataset
 * @returns {string | undefined}
 */
export function statusOf({ waiting, errors, progress }) {
  if (waiting) return "WAITING";
  return errors.length ? "FAILED" : progress?.status;
}

/**
 * @param {Dataset} dataset
 * @returns {string}
 */
function kindOf({ name, type }) {
  if (type !== "SOURCE") return words(type);
  if (parseTableName(name)) return "Outside the pipeline";
  return name.includes("/") ? "Files" : "Source";
}

/**
 * @param {Dataset} dataset
 * @returns {string}
 */
function shortName({ name, type }) {
  const table = parseTableName(name);
  if (table) return type === "SOURCE" ? `${table.schema}.${table.table}` : table.table;
  return shortPath(name);
}

/**
 * @param {Progress} progress
 * @returns {string}
 */
function rowsWritten({ metrics }) {
  if ("num_upserted_rows" in metrics) return `${count(metrics.num_upserted_rows)} upserted, ${count(metrics.num_deleted_rows)} deleted`;
  return "num_output_rows" in metrics ? `${counted(metrics.num_output_rows, "row")} written` : "";
}

/**
 * @param {Dataset} dataset
 * @param {boolean} chosen
 * @param {() => void} click
 * @returns {HTMLElement}
 */
export function datasetCard(dataset, chosen, click) {
  const status = statusOf(dataset);
  const progress = status === dataset.progress?.status ? dataset.progress : undefined;
  const expectations = progress?.expectations ?? [];
  const unmet = expectations.filter((expectation) => expectation.failed).length;
  const look = isRefreshed(dataset.type) || status ? tone(status) : "idle";
  return h("button", { type: "button", class: `card dataset ${look}`, title: dataset.name, "aria-pressed": String(chosen), click },
    h("span", "card-figures muted", kindOf(dataset), status && h("span", "status", words(status))),
    h("span", "card-title", shortName(dataset)),
    isRefreshed(dataset.type) && h("span", "card-figures",
      h("span", {}, (progress && rowsWritten(progress)) || (status ? "\xa0" : "Not refreshed yet")),
      !!progress?.dropped && h("span", "unmet", `${count(progress.dropped)} dropped`)),
    expectations.length > 0 && h("span", unmet ? "unmet" : "muted",
      unmet ? `${unmet} of ${counted(expectations.length, "expectation")} unmet` : `${counted(expectations.length, "expectation")} met`));
}

/**
 * @param {Dataset} dataset
 * @param {(table: TableName) => Promise<string | null>} countRows
 * @returns {Child[]}
 */
export function datasetPanel(dataset, countRows) {
  const { progress, declarations } = dataset;
  const status = statusOf(dataset);
  const table = parseTableName(dataset.name);
  const total = table && progress && h("span", {}, "…");
  if (total) countRows(table).then((rows) => fill(total, count(rows)), () => fill(total, "–"));
  const links = table && (progress || dataset.type === "SOURCE") && h("div", "toolbar",
    h("a", { class: "button", href: href("tables", table) }, "Table"), h("a", { class: "button", href: href("lineage", table) }, "Lineage"));
  return [
    h("h2", "code", dataset.name),
    h("div", "toolbar spread", status ? statusBadge(status) : h("span", "muted", kindOf(dataset)), links),
    dataset.errors.map((message) => errorBox(new Failure({ message }))),
    progress && facts([
      ["Rows in all", total], ["Last refresh", localTime(progress.time)], ["In that refresh", rowsWritten(progress)],
      ["Dropped", progress.dropped > 0 && count(progress.dropped)],
      ["Method", progress.planning && `${words(progress.planning.technique)}. ${progress.planning.reason}`],
    ]),
    !!progress?.expectations.length && list(progress.expectations, [
      ["Expectation", ({ name }) => name, "name"],
      ["Passed", ({ passed }) => count(passed), "number"],
      ["Failed", ({ failed }) => h("span", failed ? "unmet" : {}, count(failed)), "number"],
      ["", ({ passed, failed }) => meter(failed ? passed / (passed + failed) : 1, "quality"), "narrow"],
    ]),
    declarations.filter((row) => row.statement).map((row) => [
      h("p", "muted", row.file ? `${row.file}, line ${row.line}` : `Line ${row.line}`), sqlBlock(row.statement ?? ""),
    ]),
  ];
}
