// One statement: its figures, and its plans with the rows and time of each operator.

import { Failure, fetchRows } from "../lib/api.js";
import { fill, h, refill } from "../lib/dom.js";
import { bytes, count, counted, duration, localTime } from "../lib/format.js";
import { href } from "../lib/route.js";
import { Graph } from "../parts/graph.js";
import { sqlBlock } from "../parts/highlight.js";
import { poll } from "../parts/poll.js";
import { button, dialog, errorBox, facts, list, meter, nothing, statusBadge } from "../parts/widgets.js";
import { openInEditor } from "./editor.js";
import { cancelButton, listEnd, statementList } from "./query-list.js";

/** @import {NamedRow} from "../lib/api.js" */

/**
 * @param {HTMLElement} root
 * @param {string} statementId
 * @param {AbortSignal} signal
 */
export function showQuery(root, statementId, signal) {
  const errors = h("div");
  const bar = h("div", "toolbar");
  const about = h("aside", "panel scroll");
  const plan = h("div", "fill");
  const graph = new Graph("down");
  fill(root, h("div", "content fill",
    h("div", "tab-bar", h("div", "crumbs", h("a", { href: href("queries") }, "Queries"), " › ", h("span", "code", statementId)), bar),
    errors, h("div", "split", plan, about)));

  poll({
    load: async () => {
      // In this order, a statement that has ended comes with its final operators.
      const [statement] = await fetchRows("statements", { statementId }, signal);
      const operators = await fetchRows("operators", { statementId }, signal);
      return { statement, operators, flows: await fetchRows("statements", { parentId: statementId }, signal) };
    },
    show: ({ statement, operators, flows }) => {
      about.hidden = !statement;
      if (!statement) {
        fill(plan, nothing("This statement is not in the history", "The history keeps the latest statements, and shows other users' only to administrators."));
        return;
      }
      const running = statement.execution_status === "RUNNING";
      refill(bar, running && cancelButton(statement),
        statement.parent_statement_id && h("a", { class: "button", href: href("queries", { id: statement.parent_statement_id }) }, "Whole refresh"),
        statement.statement_digest && h("a", { class: "button", href: href("queries", { digest: statement.statement_digest }) }, "Other runs"),
        // What is left of a cut statement might run, and do something else.
        !statement.statement_text?.endsWith("<cut>") && button("Open in the editor", () => openInEditor(statement.statement_text ?? "")));
      refill(about, summary(statement), slowest(operators, graph));
      if (flows.length) {
        refill(plan, h("div", "scroll padded", h("p", "muted", "Each flow of the refresh has its own plan."), statementList(flows.toReversed()), listEnd(flows)));
      } else if (operators.length) {
        if (!graph.element.isConnected) fill(plan, graph.element);
        drawPlans(graph, operators);
      } else {
        fill(plan, nothing(running ? "No plan yet" : "No plan", !running && h("p", {}, "The statement ran no operators.")));
      }
    },
    pause: ({ statement }) => (statement?.execution_status === "RUNNING" ? 700 : Infinity),
    errors, signal,
  });
}

/**
 * @param {NamedRow} statement
 * @returns {HTMLElement[]}
 */
function summary(statement) {
  const ifAny = (/** @type {string} */ column, /** @type {(value: string) => string} */ spell) => Number(statement[column]) > 0 && spell(statement[column] ?? "");
  const fault = { class: statement.error_class ?? "", state: statement.sql_state ?? "", message: (statement.error_message ?? "").replace(/^\[[\w.]+\] /, "") };
  return [
    h("div", "toolbar", statusBadge(statement.execution_status ?? ""), h("b", {}, duration(statement.total_duration_ms))),
    sqlBlock(statement.statement_text ?? ""),
    ...(fault.message ? [errorBox(new Failure(fault))] : []),
    facts([
      ["Started", localTime(statement.start_time)], ["User", statement.executed_by], ["Application", statement.client_application],
      ["Rows returned", ifAny("produced_rows", count)], ["Rows written", ifAny("written_rows", count)], ["Rows read", ifAny("read_rows", count)],
      ["Files read", ifAny("read_files", (files) => `${count(files)}, holding ${bytes(statement.read_bytes)}`)], ["Files skipped", ifAny("pruned_files", count)],
      ["Spilled", ifAny("spilled_local_bytes", bytes)], ["Retries", ifAny("retries", count)],
    ]),
  ];
}

/**
 * @param {NamedRow} operator
 * @returns {string}
 */
function idOf(operator) {
  return `${operator.plan_id}.${operator.operator_id}`;
}

/**
 * @param {NamedRow[]} operators
 * @param {Graph} graph
 * @returns {HTMLElement[]}
 */
function slowest(operators, graph) {
  const timed = operators.filter((operator) => Number(operator.time_ms) > 0).sort((a, b) => Number(b.time_ms) - Number(a.time_ms));
  const reveal = (/** @type {NamedRow} */ operator) => {
    const card = /** @type {HTMLElement} */ (graph.canvas.querySelector(`[value="${idOf(operator)}"]`));
    graph.reveal(card);
    card.focus({ preventScroll: true });
  };
  if (timed.length < 2) return [];
  return [
    h("h2", {}, "Slowest operators"),
    list(timed.slice(0, 5), [
      ["Operator", (operator) => h("button", { type: "button", class: "link", click: () => reveal(operator) }, operator.operator)],
      ["Rows", (operator) => count(operator.output_rows), "number"],
      ["Time", (operator) => duration(operator.time_ms), "number"],
    ]),
    h("p", "muted", "An operator's time is its own, summed over all workers. Rows flow upwards."),
  ];
}

/**
 * @param {Graph} graph
 * @param {NamedRow[]} operators
 */
function drawPlans(graph, operators) {
  const total = operators.reduce((sum, operator) => sum + Number(operator.time_ms), 0);
  const nodes = operators.map((operator) => ({ id: idOf(operator), element: operatorCard(operator, Number(operator.time_ms) / total || 0) }));
  const roots = nodes.filter((_, i) => operators[i].parent_id === null);
  if (roots.length > 1) roots.forEach(({ element }, i) => element.prepend(h("span", "muted", `Plan ${i + 1} of ${roots.length}`)));
  const edges = operators.filter((operator) => operator.parent_id !== null).map((operator) => ({
    from: `${operator.plan_id}.${operator.parent_id}`, to: idOf(operator), width: 1 + Math.log10(1 + Number(operator.output_rows)) * 0.8,
  }));
  graph.draw(nodes, edges, nodes[0].element);
}

/**
 * @param {NamedRow} operator
 * @param {number} share Its part of all operators' time.
 * @returns {HTMLElement}
 */
function operatorCard(operator, share) {
  const ran = operator.output_rows !== null;
  const click = () => dialog(operator.operator ?? "", [
    !!operator.detail && h("pre", "value", operator.detail),
    facts([["Rows", ran && count(operator.output_rows)], ["Time", ran && `${duration(operator.time_ms)}, ${Math.round(share * 100)}% of all`], ["Note", operator.note]]),
  ]);
  return h("button", { type: "button", class: `card operator${ran ? "" : " idle"}`, value: idOf(operator), click },
    h("span", "card-title", operator.operator),
    !!operator.detail && h("span", "detail", operator.detail.slice(0, 200)),
    ran
      ? [h("span", "card-figures", h("span", {}, counted(operator.output_rows ?? 0, "row")), h("span", {}, duration(operator.time_ms))), meter(share, share > 0.3 ? "hot" : "")]
      : h("span", "muted", operator.note));
}
