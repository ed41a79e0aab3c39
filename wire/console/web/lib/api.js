// Requests to the server, and the log-in that they carry.

/** @typedef {{token: string, user: string, secured: boolean, version: string}} Login */
/** @typedef {{name: string, type: string, kind: "number" | "time" | "text"}} Column */
/** @typedef {(string | null)[]} Row */
/** @typedef {{columns: Column[], rows: Row[]}} Table */
/** @typedef {{tag: string, statementId: string, start: number, end: number, millis: number, more: boolean, cut: boolean}} Outcome */
/** @typedef {{severity: string, message: string}} Notice */
/** @typedef {{class?: string, state?: string, message: string, detail?: string, hint?: string, position?: number | null}} Fault */
/** @typedef {{transaction: "none" | "open" | "failed", catalog: string, schema: string, dialect: string}} State */
/** @typedef {Record<string, string | null>} NamedRow */

/**
 * What to do with each line of an answer.
 * @typedef {object} Reader
 * @property {() => void} [started]
 * @property {(columns: Column[]) => void} [columns]
 * @property {(row: Row) => void} [row]
 * @property {(outcome: Outcome) => void} [done]
 * @property {(notice: Notice) => void} [notice]
 * @property {(state: State) => void} [state]
 */

const loginKey = "deltasql.login";

/** What the server refused, or why it could not be asked. */
export class Failure extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** @returns {Login | null} */
export function currentLogin() {
  return JSON.parse(localStorage.getItem(loginKey) ?? "null");
}

/**
 * While the server has no passwords, it takes any name.
 * @param {string} [user]
 * @param {string} [password]
 * @returns {Promise<void>}
 */
export async function logIn(user = "", password = "") {
  localStorage.setItem(loginKey, await (await send("login", { user, password })).text());
}

/** @returns {Promise<void>} */
export async function logOut() {
  await send("logout", {}).catch(() => {});
  localStorage.removeItem(loginKey);
  sessionStorage.clear();
}

/**
 * @param {string} route
 * @param {object} body
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
async function send(route, body, options) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${currentLogin()?.token ?? ""}` };
  const response = await fetch(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body), ...options }).catch((error) => {
    throw options?.signal?.aborted ? error : new Failure({ message: "The server cannot be reached." });
  });
  if (response.ok) return response;
  if (response.headers.get("Content-Type") === "application/json") throw new Failure((await response.json()).error);
  throw new Failure({ message: `The server answered ${response.status}: ${(await response.text()).slice(0, 300)}` });
}

/** @type {Promise<void> | undefined} */
let renewal;

/**
 * Sends a request as the user. A log-in that has ended is renewed if that takes no password.
 * @param {string} route
 * @param {object} body
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function post(route, body, options) {
  try {
    return await send(route, body, options);
  } catch (error) {
    if (!(error instanceof Failure) || error.fault.class !== "NOT_LOGGED_IN") throw error;
    renewal ??= logIn().finally(() => (renewal = undefined));
    await renewal.catch((refusal) => {
      localStorage.removeItem(loginKey);
      dispatchEvent(new Event("loggedout"));
      throw refusal;
    });
    return send(route, body, options);
  }
}

/**
 * Reads an answer as it arrives, and throws a statement's error at its end.
 * @param {string} route
 * @param {object} body
 * @param {Reader} reader
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export async function stream(route, body, reader, signal) {
  const response = await post(route, body, { signal });
  reader.started?.();
  /** @type {Fault | undefined} */
  let fault;
  let whole = false;
  for await (const lines of linesOf(response, signal)) {
    for (const text of lines) {
      const line = JSON.parse(text);
      if (Array.isArray(line)) reader.row?.(line);
      else if (line.columns) reader.columns?.(line.columns);
      else if (line.done) reader.done?.(line.done);
      else if (line.notice) reader.notice?.(line.notice);
      else if (line.error) fault = line.error;
      else if (line.state) {
        whole = true;
        reader.state?.(line.state);
      }
    }
  }
  if (!whole) fault ??= { message: "The answer broke off, so it is not known whether the last statement took effect." };
  if (fault) throw new Failure(fault);
}

/**
 * Ends early, without an error, if the network fails.
 * @param {Response} response
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<string[]>}
 */
async function* linesOf(response, signal) {
  const chunks = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let partial = ""; ; ) {
    const { value } = await chunks.read().catch(() => ({ value: undefined }));
    signal?.throwIfAborted();
    if (value === undefined) return;
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    yield lines;
  }
}

/**
 * Runs one of the statements that the server keeps for the pages.
 * @param {string} statement
 * @param {object} [subject]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Table & {more: boolean, cut: boolean}>}
 */
export async function fetchTable(statement, subject = {}, signal) {
  const table = { columns: /** @type {Column[]} */ ([]), rows: /** @type {Row[]} */ ([]), more: false, cut: false };
  /** @type {Reader} */
  const reader = {
    columns: (columns) => (table.columns = columns),
    row: (row) => table.rows.push(row),
    done: ({ more, cut }) => Object.assign(table, { more, cut }),
  };
  await stream(`page/${statement}`, subject, reader, signal);
  return table;
}

/**
 * Like fetchTable, with each row's values by name. A list that was cut short says so.
 * @param {string} statement
 * @param {object} [subject]
 * @param {AbortSignal} [signal]
 * @returns {Promise<NamedRow[] & {more: boolean}>}
 */
export async function fetchRows(statement, subject, signal) {
  const { columns, rows, more } = await fetchTable(statement, subject, signal);
  return Object.assign(rows.map((row) => Object.fromEntries(columns.map((column, i) => [column.name, row[i]]))), { more });
}
