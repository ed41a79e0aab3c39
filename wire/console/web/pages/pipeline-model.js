// Works out a pipeline's graph, and how each dataset last fared, from its declarations and its event log.

/** @import {NamedRow} from "../lib/api.js" */
/** @typedef {{name: string, passed: number, failed: number}} Expectation */

/**
 * @typedef {object} Progress How a dataset fared in the latest update that reached it, summed over its flows.
 * @property {string} status
 * @property {string} time
 * @property {Record<string, number>} metrics
 * @property {number} dropped
 * @property {Expectation[]} expectations
 * @property {{technique: string, reason: string}} [planning]
 */

/**
 * @typedef {object} Dataset
 * @property {string} name
 * @property {string} type SOURCE for what lies outside the pipeline.
 * @property {NamedRow[]} declarations Its own statement, and those of its flows.
 * @property {string[]} inputs
 * @property {Progress} [progress]
 * @property {string[]} errors Those of the latest update.
 * @property {boolean} waiting Whether a running refresh has yet to reach it.
 */

/** @typedef {{update: string | null, dataset: string | null, flow: string | null, type: string, time: string, level: string, message: string, details: any}} Event */
/** @typedef {{datasets: Dataset[], events: Event[], latest?: {id: string | null, state: string, validateOnly: boolean, errors: string[]}}} Model */

/**
 * @param {NamedRow[]} declarations The rows of DESCRIBE PIPELINE.
 * @param {NamedRow[]} log Its events, the latest first.
 * @param {boolean} running
 * @returns {Model}
 */
export function modelOf(declarations, log, running) {
  const events = log.map((row) => ({
    update: row.update_id, dataset: row.dataset_name, flow: row.flow_name, type: row.event_type ?? "", time: row.timestamp ?? "",
    level: row.level ?? "", message: row.message ?? "", details: parseDetails(row),
  }));
  const latest = latestUpdate(events, running);
  const byDataset = Map.groupBy(events, (event) => event.dataset);

  /** @type {Map<string, Dataset>} */
  const datasets = new Map();
  for (const [name, own] of Map.groupBy(declarations, (row) => row.name ?? "")) {
    const about = byDataset.get(name) ?? [];
    const type = own.find((row) => row.type !== "FLOW")?.type ?? "STREAMING_TABLE";
    const reached = about.some((event) => event.update === latest?.id && event.type === "flow_progress");
    datasets.set(name, {
      name, type, declarations: own, inputs: inputsOf(about), progress: progressOf(about, running ? latest?.id : undefined),
      errors: about.filter((event) => event.update === latest?.id && event.level === "ERROR").map((event) => event.message),
      waiting: running && !latest?.validateOnly && !reached && isRefreshed(type),
    });
  }
  for (const name of [...datasets.values()].flatMap((dataset) => dataset.inputs)) {
    if (!datasets.has(name)) datasets.set(name, { name, type: "SOURCE", declarations: [], inputs: [], errors: [], waiting: false });
  }
  return { datasets: [...datasets.values()], events, latest };
}

/**
 * @param {string} type
 * @returns {boolean}
 */
export function isRefreshed(type) {
  return type === "STREAMING_TABLE" || type === "MATERIALIZED_VIEW";
}

/**
 * @param {NamedRow} row
 * @returns {any}
 */
function parseDetails(row) {
  return JSON.parse(row.details ?? "{}")[row.event_type ?? ""] ?? {};
}

/**
 * @param {Event[]} events
 * @param {boolean} running
 * @returns {Model["latest"]}
 */
function latestUpdate(events, running) {
  if (!events.length) return undefined;
  const own = events.filter((event) => event.update === events[0].update);
  const state = own.find((event) => event.type === "update_progress")?.details.state ?? "RUNNING";
  return {
    id: events[0].update,
    state: state === "RUNNING" && !running ? "INTERRUPTED" : state,
    validateOnly: own.some((event) => event.type === "create_update" && event.details.validate_only),
    errors: own.filter((event) => event.level === "ERROR" && event.type !== "update_progress").map((event) => event.message).reverse(),
  };
}

/**
 * @param {Event[]} events One dataset's.
 * @returns {string[]}
 */
function inputsOf(events) {
  const definitions = events.filter((event) => event.type === "flow_definition");
  const current = definitions.filter((event) => event.update === definitions[0].update);
  // A flow that runs once names its inputs only until it has run.
  const inputs = current.flatMap((flow) =>
    (flow.details.once ? definitions.find((older) => older.flow === flow.flow && older.details.input_datasets.length) : flow)?.details.input_datasets ?? []);
  return [...new Set(inputs)];
}

/**
 * @param {Event[]} events One dataset's.
 * @param {string | null | undefined} runningUpdate
 * @returns {Progress | undefined}
 */
function progressOf(events, runningUpdate) {
  const last = events.find((event) => event.type === "flow_progress");
  if (!last) return undefined;
  const own = events.filter((event) => event.update === last.update);
  const flows = [...Map.groupBy(own.filter((event) => event.type === "flow_progress"), (event) => event.flow).values()].map(([event]) => event.details);
  let status = ["FAILED", "RUNNING", "SKIPPED"].find((worst) => flows.some((flow) => flow.status === worst)) ?? last.details.status;
  if (status === "RUNNING" && last.update !== runningUpdate) status = "INTERRUPTED";

  /** @type {Progress} */
  const progress = { status, time: last.time, metrics: {}, dropped: 0, expectations: [], planning: own.find((event) => event.type === "planning_information")?.details };
  for (const { metrics = {}, data_quality: quality = {} } of flows) {
    for (const [name, rows] of Object.entries(metrics)) progress.metrics[name] = (progress.metrics[name] ?? 0) + rows;
    progress.dropped += quality.dropped_records ?? 0;
    for (const { name, passed_records: passed, failed_records: failed } of quality.expectations ?? []) {
      const known = progress.expectations.find((expectation) => expectation.name === name);
      if (known) Object.assign(known, { passed: known.passed + passed, failed: known.failed + failed });
      else progress.expectations.push({ name, passed, failed });
    }
  }
  return progress;
}
