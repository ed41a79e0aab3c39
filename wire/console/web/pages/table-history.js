// A table's versions as a timeline, and its rows at any of them.

import { fetchRows, fetchTable } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, counted, fullName, localTime } from "../lib/format.js";
import { resultView } from "../parts/result.js";
import { button, errorBox, facts, loadInto, nothing } from "../parts/widgets.js";
import { openInEditor } from "./editor.js";

/** @import {NamedRow} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {TableName} from "../lib/format.js" */

const versionsAtOnce = 100;

/**
 * @param {TableName} name
 * @param {{version?: number, countable: boolean}} which A table's log has its count, while a view would have to run whole.
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>}
 */
export async function rowsView(name, { version, countable }, signal) {
  const table = await fetchTable("rows", { ...name, version }, signal);
  const shown = table.rows.length;
  const summary = h("span", {}, table.more ? `The first ${count(shown)} rows` : counted(shown, "row"));
  if (table.more && countable) {
    fetchRows("count", { ...name, version }, signal).then(([all]) => fill(summary, `${count(shown)} of ${counted(all.rows ?? 0, "row")}`), () => {});
  }
  const query = `SELECT * FROM ${fullName(name)}${version === undefined ? "" : ` VERSION AS OF ${version}`};`;
  return resultView(table, [summary, table.cut && ", long values cut"], button("Open in the editor", () => openInEditor(query)));
}

/**
 * @param {TableName} name
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>}
 */
export async function historyView(name, signal) {
  const commits = await fetchRows("history", name, signal);
  if (!commits.length) return nothing("No history");
  const timeline = h("ol", "timeline");
  const chosen = h("div", "fill");
  const choose = (/** @type {number} */ version) => {
    for (const entry of timeline.querySelectorAll("button")) entry.setAttribute("aria-pressed", String(entry.value === String(version)));
    loadInto(chosen, signal, async (signal) => [
      commitView(version, commits.find((commit) => commit.version === String(version))),
      await rowsView(name, { version, countable: true }, signal).catch(errorBox),
    ]);
  };
  const older = button("Show older versions", () => addEntries());
  const addEntries = () => {
    const from = timeline.childElementCount;
    timeline.append(...commits.slice(from, from + versionsAtOnce).map((commit) => entry(commit, choose)));
    older.hidden = timeline.childElementCount === commits.length;
  };
  addEntries();
  choose(Number(commits[0].version));

  const version = h("input", { type: "number", min: 0, max: commits[0].version, required: true, placeholder: "Go to version", "aria-label": "Version" });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    choose(version.valueAsNumber);
  };
  return h("div", "split", h("div", "versions scroll", h("form", { submit }, version), timeline, older), chosen);
}

/**
 * @param {NamedRow} commit
 * @param {(version: number) => void} choose
 * @returns {HTMLElement}
 */
function entry(commit, choose) {
  const changes = rowChanges(commit);
  const kind = changes.some(([what]) => what !== "added") ? "warn" : changes.length ? "good" : "plain";
  return h("li", kind, h("button", { type: "button", value: commit.version, click: () => choose(Number(commit.version)) },
    h("span", "what", h("span", "version", `v${commit.version}`), commit.operation ?? "Unknown operation"),
    h("span", "muted", [localTime(commit.timestamp), commit.userName].filter(Boolean).join(" · ")),
    changes.length > 0 && h("span", "changes", changes.map(([what, rows]) => h("span", what.split(" ")[0], `${count(rows)} ${what}`)))));
}

/**
 * @param {NamedRow} commit
 * @returns {[string, string][]} What happened to rows, and to how many, as far as the commit's metrics tell.
 */
function rowChanges(commit) {
  const metrics = JSON.parse(commit.operationMetrics ?? "{}");
  const merged = "numTargetRowsInserted" in metrics;
  const { mode, outputMode } = JSON.parse(commit.operationParameters ?? "{}");
  const replaces = mode === "Overwrite" || outputMode === "Complete" || commit.operation?.includes("REPLACE");
  /** @type {[string, string][]} */
  const changes = [
    // The rows that a MERGE puts out include those that it only copied.
    [replaces ? "written over the old" : "added", merged ? metrics.numTargetRowsInserted : metrics.numOutputRows],
    ["updated", metrics.numTargetRowsUpdated ?? metrics.numUpdatedRows],
    ["deleted", metrics.numTargetRowsDeleted ?? metrics.numDeletedRows],
  ];
  return changes.filter(([, rows]) => Number(rows) > 0);
}

/**
 * @param {number} version
 * @param {NamedRow} [commit]
 * @returns {HTMLElement}
 */
function commitView(version, commit) {
  const pairs = (/** @type {string} */ column) => /** @type {[string, Child][]} */ (Object.entries(JSON.parse(commit?.[column] ?? "{}")));
  return h("details", "commit",
    h("summary", {}, h("b", {}, `Version ${version}`), commit && h("span", "muted", ` · ${commit.operation} · parameters and metrics`)),
    facts([...pairs("operationParameters"), ...pairs("operationMetrics"), ["userMetadata", commit?.userMetadata],
      ["isolationLevel", commit?.isolationLevel], ["engineInfo", commit?.engineInfo]]));
}
