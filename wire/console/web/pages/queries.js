// Running and past statements, one by one or grouped by their digest.

import { fetchRows } from "../lib/api.js";
import { fill, h, refill } from "../lib/dom.js";
import { count, duration, localTime } from "../lib/format.js";
import { href } from "../lib/route.js";
import { poll } from "../parts/poll.js";
import { list, meter, nothing, searchBox, select, tabs } from "../parts/widgets.js";
import { showQuery } from "./query.js";
import { listEnd, statementLink, statementList } from "./query-list.js";

/** @import {NamedRow} from "../lib/api.js" */

/** The filter is kept while the user looks at one statement. */
const filter = { view: "statements", status: "", search: "" };

/**
 * @param {HTMLElement} root
 * @param {Record<string, string>} params
 * @param {AbortSignal} signal
 */
export function showQueries(root, { id, digest }, signal) {
  if (id) return showQuery(root, id, signal);
  const errors = h("div");
  const body = h("div", "scroll padded");
  const refresh = poll({
    load: async () => {
      const view = digest ? "statements" : filter.view;
      return { view, filter: { ...filter }, rows: await fetchRows(view, { ...filter, digest }, signal) };
    },
    show: ({ view, rows }) => {
      if (rows.length) refill(body, view === "repeats" ? repeatList(rows) : statementList(rows), listEnd(rows));
      else if (filter.status || filter.search || digest) fill(body, nothing("No statement matches"));
      else fill(body, nothing("No statements yet", "What you run in the editor, in psql or in any other client appears here as it runs."));
    },
    pause: ({ rows }) => (rows[0]?.execution_status === "RUNNING" ? 1000 : 2000),
    errors, signal,
  });
  const setter = (/** @type {keyof typeof filter} */ key) => (/** @type {string} */ value) => {
    filter[key] = value;
    refresh();
  };
  const search = searchBox("Filter by text, user or application", setter("search"), filter.search);
  /** @type {[string, string][]} */
  const statuses = [["", "Any status"], ["RUNNING", "Running"], ["FINISHED", "Finished"], ["FAILED", "Failed"], ["CANCELED", "Canceled"]];
  fill(root, h("div", "content fill",
    h("div", "tab-bar",
      digest
        ? h("div", "crumbs", h("a", { href: href("queries") }, "Queries"), " › Runs of one statement")
        : tabs([["statements", "Latest"], ["repeats", "By digest"]], filter.view, setter("view")),
      h("div", "toolbar", search, select("Status", statuses, filter.status, setter("status")))),
    errors, body));
}

/**
 * @param {NamedRow[]} rows
 * @returns {HTMLElement}
 */
function repeatList(rows) {
  return list(rows, [
    ["Latest text", (row) => statementLink(row, { digest: row.statement_digest }), "statement"],
    ["Last run", (row) => localTime(row.last_time), "narrow muted"],
    ["Runs", (row) => count(row.runs), "number narrow"],
    ["Failed", (row) => count(row.failures), "number narrow"],
    ["Mean", (row) => duration(Number(row.total_ms) / Number(row.runs)), "number narrow"],
    ["Longest", (row) => duration(row.longest_ms), "number narrow"],
    ["Total", (row) => duration(row.total_ms), "number narrow"],
    ["", (row) => meter(Number(row.total_ms) / Number(rows[0].total_ms)), "narrow"],
  ]);
}
