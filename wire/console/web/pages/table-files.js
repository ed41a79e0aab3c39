// The sizes of a table's data files.

import { fetchRows } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, count, counted, fullName } from "../lib/format.js";
import { plotArea } from "../parts/chart.js";
import { button, facts, list, meter, nothing } from "../parts/widgets.js";
import { openInEditor } from "./editor.js";

/** @import {TableName} from "../lib/format.js" */

const maxListed = 500;
/** The upper ends of the histogram's bars: 4 KiB to 1 GiB, and the rest. */
const bounds = [...Array.from({ length: 10 }, (_, i) => 4096 * 4 ** i), Infinity];

/**
 * @param {TableName} name
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>}
 */
export async function filesView(name, signal) {
  const files = await fetchRows("files", name, signal);
  if (!files.length) return nothing("No files", "The table has no rows.");
  const sizes = files.map((file) => Number(file.bytes));
  const labels = bounds.map((bound, i) => (bound < Infinity ? `< ${bytes(bound)}` : `≥ ${bytes(bounds[i - 1])}`));
  const data = bounds.map((bound, i) => {
    const y = sizes.filter((size) => size < bound && size >= (bounds[i - 1] ?? 0)).length;
    return { x: i, y, note: counted(y, "file") };
  });
  const histogram = plotArea(() => ({ shape: "bar", labels, series: [{ name: "files", data }], whole: true }));
  const paths = withoutCommonDirectory(files.map((file) => file.path ?? ""));
  const rows = files.reduce((sum, file) => sum + Number(file.rows), 0);
  return h("div", "scroll padded files",
    files.more && h("p", "problem", `These figures are of the largest ${count(files.length)} files alone.`),
    h("div", "toolbar spread",
      facts([["Rows", count(rows)], ["Smallest", bytes(sizes.at(-1))], ["Median", bytes(sizes[sizes.length >> 1])], ["Largest", bytes(sizes[0])]], "figures"),
      files.length > 1 && button("Compact…", () => openInEditor(`OPTIMIZE ${fullName(name)};`))),
    h("h2", {}, "Files by size"), histogram.element,
    h("h2", {}, files.length > maxListed ? `The largest ${maxListed} files` : "Files, largest first"),
    list(files.slice(0, maxListed), [
      ["File", (_, i) => paths[i], "code"],
      ["Rows", (file) => count(file.rows), "number"],
      ["Size", (file) => bytes(file.bytes), "number"],
      ["", (_, i) => meter(sizes[i] / sizes[0]), "narrow"],
    ]));
}

/**
 * @param {string[]} paths
 * @returns {string[]}
 */
function withoutCommonDirectory(paths) {
  let directory = paths[0].replace(/[^/]*$/, "");
  while (!paths.every((path) => path.startsWith(directory))) directory = directory.replace(/[^/]*\/$/, "");
  return paths.map((path) => path.slice(directory.length));
}
