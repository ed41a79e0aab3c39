// Pipelines: each as a graph that follows its refreshes, with its events.

import { Failure, fetchRows } from "../lib/api.js";
import { fill, h, refill } from "../lib/dom.js";
import { localTime } from "../lib/format.js";
import { href } from "../lib/route.js";
import { Graph } from "../parts/graph.js";
import { poll } from "../parts/poll.js";
import { button, dialog, errorBox, list, nothing, statusBadge, tone } from "../parts/widgets.js";
import { openInEditor } from "./editor.js";
import { datasetCard, datasetPanel, statusOf } from "./pipeline-dataset.js";
import { modelOf } from "./pipeline-model.js";

/** @import {NamedRow} from "../lib/api.js" */
/** @import {TableName} from "../lib/format.js" */
/** @import {Dataset, Model} from "./pipeline-model.js" */

const maxEvents = 200;

const example = `CREATE PIPELINE demo TARGET demo AS $$
  CREATE MATERIALIZED VIEW numbers AS SELECT id FROM range(1000);
  CREATE MATERIALIZED VIEW squares (CONSTRAINT small EXPECT (square < 500000) ON VIOLATION DROP ROW)
    AS SELECT id, id * id AS square FROM numbers;
$$;`;

/**
 * @param {HTMLElement} root
 * @param {Record<string, string | undefined>} params
 * @param {AbortSignal} signal
 */
export function showPipelines(root, { name }, signal) {
  const names = h("aside", "side");
  const errors = h("div");
  const body = h("div", "fill");
  const view = new PipelineView(signal, () => refresh());
  fill(root, names, h("div", "content fill", errors, body));
  const refresh = poll({
    load: async () => {
      const find = (/** @type {NamedRow[]} */ rows) => (name ? rows.find((row) => row.name === name) : rows[0]);
      const before = find(await fetchRows("pipelines", {}, signal));
      const subject = { pipeline: (name ??= before?.name ?? undefined) };
      const [declarations, log] = before ? await Promise.all([fetchRows("datasets", subject, signal), fetchRows("events", subject, signal)]) : [[], []];
      // An update may have begun or ended while the log was read.
      const pipelines = await fetchRows("pipelines", {}, signal);
      const chosen = before && find(pipelines);
      return { pipelines, chosen, declarations, log, running: [before, chosen].some((row) => row?.state === "RUNNING") };
    },
    show: ({ pipelines, chosen, declarations, log, running }) => {
      names.hidden = !pipelines.length;
      fill(names, h("div", "tree", pipelines.map((row) => pipelineLink(row, row === chosen))));
      if (chosen) {
        if (!view.element.isConnected) fill(body, view.element);
        view.show(chosen, modelOf(declarations, log, running));
      } else if (pipelines.length) {
        fill(body, nothing("There is no such pipeline", "It may have been dropped, or be someone else's."));
      } else {
        fill(body, nothing("There are no pipelines yet", "A pipeline keeps streaming tables and materialized views fresh, each after its inputs.",
          button("Make one in the editor", () => openInEditor(example))));
      }
    },
    pause: ({ running }) => (running ? 500 : 2000),
    errors, signal,
  });
}

/**
 * @param {NamedRow} pipeline
 * @param {boolean} current
 * @returns {HTMLElement}
 */
function pipelineLink({ name, state, last_result: result }, current) {
  const status = state === "RUNNING" ? state : result;
  return h("a", { class: `leaf dotted ${tone(status)}`, href: href("pipelines", { name }), title: status, "aria-current": current && "true" }, name);
}

class PipelineView {
  /** The dataset that the user has clicked. */
  chosen = "";
  /** @type {() => void} Shows the latest data again. */
  repaint = () => {};
  busy = false;
  heading = h("div", "heading");
  problem = h("div", "problems");
  graph = new Graph("right");
  panel = h("aside", "panel scroll");
  events = h("div", "events scroll");
  element = h("div", "fill", this.heading, this.problem, h("div", "split", h("div", "fill", this.graph.element, this.events), this.panel));
  /** @type {Map<string, Promise<NamedRow[]>>} */
  counts = new Map();
  /** @type {unknown} Why the latest click on a button failed. */
  refusal;

  /**
   * @param {AbortSignal} signal
   * @param {() => void} reload
   */
  constructor(signal, reload) {
    this.signal = signal;
    this.reload = reload;
  }

  /**
   * @param {NamedRow} pipeline
   * @param {Model} model
   */
  show(pipeline, model) {
    this.repaint = () => this.show(pipeline, model);
    const dataset = model.datasets.find(({ name }) => name === this.chosen);
    this.showHeading(pipeline, model);
    this.showProblems(model);
    this.panel.hidden = !dataset;
    fill(this.panel, ...(dataset ? datasetPanel(dataset, (table) => this.countRows(table, dataset)) : []));
    this.showGraph(model);
    const events = model.events.filter((event) => event.type !== "flow_definition" && (!dataset || event.dataset === dataset.name));
    refill(this.events, list(events.slice(0, maxEvents), [
      ["Time", (event) => localTime(event.time), "narrow muted"],
      [dataset ? "Events of this dataset" : "Events", (event) => h("span", `dotted ${tone(event.level === "INFO" ? event.details.status ?? event.details.state : event.level)}`, event.message)],
    ]), !events.length && h("p", "muted padded", "Nothing has happened yet."));
  }

  /**
   * @param {NamedRow} pipeline
   * @param {Model} model
   */
  showHeading(pipeline, { latest, events }) {
    const name = pipeline.name ?? "";
    const warning = h("p", {}, "Every streaming table is emptied and reads its sources again. What those no longer hold is lost.");
    const buttons = [
      button("Validate", () => this.act("validate", name)),
      button("Full refresh…", async () => (await dialog(`Refresh ${name} in full?`, warning, "Refresh in full")) && this.act("full-refresh", name)),
      button("Refresh", () => this.act("refresh", name), "primary"),
    ];
    // With a value each is kept, and with it the focus, which the disabled attribute would drop.
    for (const each of buttons) Object.assign(each, { value: each.textContent, ariaDisabled: String(this.busy || latest?.state === "RUNNING") });
    const valid = latest?.validateOnly && latest.state === "COMPLETED";
    const about = [`Writes to ${pipeline.target}`, pipeline.schedule, pipeline.last_update && `last run ${localTime(pipeline.last_update)}`];
    refill(this.heading,
      h("div", "titles",
        h("h1", {}, name, valid ? h("span", "badge good", `Valid at ${localTime(events[0].time)}`) : statusBadge(latest?.state ?? "NEVER_RUN")),
        h("div", "muted", about.filter(Boolean).join(" · ")),
        pipeline.comment && h("p", {}, pipeline.comment)),
      h("div", "toolbar", buttons));
  }

  /** @param {Model} model */
  showProblems({ latest, events }) {
    const ending = events.find((event) => event.update === latest?.id && event.type === "update_progress" && event.level === "ERROR");
    const errors = latest?.errors.length ? latest.errors : ending ? [ending.message] : [];
    if (this.refusal) fill(this.problem, errorBox(this.refusal));
    else if (errors.length) fill(this.problem, errorBox(new Failure({ message: errors.join("\n") })));
    else fill(this.problem, !latest && h("p", "muted padded", "Validate or refresh the pipeline to see how its datasets connect."));
  }

  /** @param {Model} model */
  showGraph({ datasets }) {
    const choose = (/** @type {string} */ name) => {
      this.chosen = this.chosen === name ? "" : name;
      this.repaint();
      this.graph.canvas.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
    const nodes = datasets.map((dataset) => ({ id: dataset.name, element: datasetCard(dataset, dataset.name === this.chosen, () => choose(dataset.name)) }));
    this.graph.draw(nodes, datasets.flatMap((dataset) => dataset.inputs.map((from) => ({
      from, to: dataset.name, className: statusOf(dataset) === "RUNNING" ? "flowing" : [from, dataset.name].includes(this.chosen) ? "lit" : "",
    }))), nodes[Math.max(datasets.findIndex((dataset) => ["FAILED", "RUNNING"].includes(statusOf(dataset) ?? "")), 0)]?.element);
  }

  /**
   * Counts once for each refresh.
   * @param {TableName} table
   * @param {Dataset} dataset
   * @returns {Promise<string | null>}
   */
  async countRows(table, { name, progress }) {
    const key = `${progress?.time} ${name}`;
    const counting = this.counts.get(key) ?? fetchRows("count", table, this.signal);
    this.counts.set(key, counting);
    return (await counting)[0].rows;
  }

  /**
   * @param {string} action
   * @param {string} pipeline
   * @returns {Promise<void>}
   */
  async act(action, pipeline) {
    if (this.heading.querySelector("[aria-disabled=true]")) return;
    this.busy = true;
    this.refusal = undefined;
    this.repaint();
    await fetchRows(action, { pipeline }).catch((error) => (this.refusal = error));
    this.busy = false;
    this.repaint();
    this.reload();
  }
}
