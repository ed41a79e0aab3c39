// Statements as a list.

import { fetchRows } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, localTime } from "../lib/format.js";
import { href } from "../lib/route.js";
import { dialog, errorBox, list, meter, statusBadge } from "../parts/widgets.js";

/** @import {NamedRow} from "../lib/api.js" */

/**
 * @param {NamedRow} row
 * @param {Record<string, string | null>} params
 * @returns {HTMLElement}
 */
export function statementLink(row, params) {
  return h("a", { href: href("queries", params) }, (row.statement_text ?? "").replace(/\s+/g, " ").slice(0, 300) || "(no text)");
}

/**
 * @param {NamedRow[]} rows
 * @returns {HTMLElement}
 */
export function statementList(rows) {
  const longest = Math.max(...rows.map((row) => Number(row.total_duration_ms)));
  return list(rows, [
    ["Status", (row) => statusBadge(row.execution_status ?? ""), "narrow"],
    ["Statement", (row) => statementLink(row, { id: row.statement_id }), "statement"],
    ["User", (row) => row.executed_by, "narrow"],
    ["Started", (row) => localTime(row.start_time), "narrow muted"],
    ["Rows", (row) => count(Number(row.written_rows) || row.produced_rows), "number narrow"],
    ["Time", (row) => duration(row.total_duration_ms), "number narrow"],
    ["", (row) => (row.execution_status === "RUNNING" ? cancelButton(row) : meter(Number(row.total_duration_ms) / longest)), "narrow"],
  ]);
}

/**
 * @param {NamedRow} statement
 * @returns {HTMLElement}
 */
export function cancelButton(statement) {
  const cancel = () => fetchRows("cancel", { statementId: statement.statement_id }).catch((error) => dialog("Not canceled", errorBox(error)));
  return h("button", { type: "button", class: "button small", value: statement.statement_id, click: cancel }, "Cancel");
}

/**
 * @param {NamedRow[] & {more: boolean}} rows
 * @returns {HTMLElement | false}
 */
export function listEnd(rows) {
  return rows.more && h("p", "muted", `Only ${rows.length} are listed here. The rest are in system.query.history.`);
}
