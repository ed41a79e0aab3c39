// The editor's own connection, which keeps its settings, temporary views and transaction between runs.

import { Failure, post, stream } from "./api.js";

/** @import {Reader, State} from "./api.js" */

const cancelPatience = 5000;

export class Connection {
  id = "";
  /** @type {State | undefined} */
  state;
  /** Whether it may hold something that a new one would lack. */
  used = false;
  /** @type {Promise<void> | undefined} */
  opening;
  /** Settles once a cancel would find the statement. */
  started = Promise.resolve();
  request = new AbortController();

  /** @param {() => void} onChange Called when state has changed. */
  constructor(onChange) {
    this.onChange = onChange;
    addEventListener("pagehide", () => this.id && post("disconnect", { connection: this.id }, { keepalive: true }).catch(() => {}));
  }

  /** @returns {Promise<void>} */
  async open() {
    if (this.id) return;
    this.opening ??= post("connect", {})
      .then((response) => response.json())
      .then(({ connection, state }) => this.become(connection, state))
      .finally(() => (this.opening = undefined));
    await this.opening;
  }

  /**
   * @param {string} id
   * @param {State} [state]
   */
  become(id, state) {
    this.id = id;
    this.state = state;
    this.onChange();
  }

  /**
   * One that has ended stays so until the user asks for this, or the rest of a transaction would commit alone.
   * @returns {Promise<void>}
   */
  replace() {
    this.used = false;
    this.become("");
    return this.open();
  }

  /**
   * @param {string} text
   * @param {Reader} reader
   * @param {boolean} [whole] Asks for all rows, and not only as many as a page can show.
   * @returns {Promise<void>}
   */
  async run(text, reader, whole = false) {
    let settle = () => {};
    this.started = new Promise((resolve) => (settle = resolve));
    this.request = new AbortController();
    const attempt = async () => {
      await this.open();
      this.used = true;
      const own = { started: settle, state: (/** @type {State} */ state) => this.become(this.id, state) };
      await stream("run", { connection: this.id, text, whole }, { ...reader, ...own }, this.request.signal);
    };
    const { used } = this;
    try {
      // One that ended before its first statement can be replaced with nothing lost.
      await attempt().catch((error) => (!used && hasEnded(error) ? this.replace().then(attempt) : Promise.reject(error)));
    } catch (error) {
      if (hasEnded(error)) this.become(this.id);
      throw error;
    } finally {
      settle();
    }
  }

  /** @returns {Promise<void>} */
  async cancel() {
    // A browser has only so many requests to a host at once, and other tabs may hold them all. Hanging up cancels too.
    const { request } = this;
    const unanswered = new Failure({ message: "The request was dropped to cancel it, so it is not known whether the last statement took effect." });
    const timer = setTimeout(() => request.abort(unanswered), cancelPatience);
    try {
      await this.started;
      if (!request.signal.aborted) await post("cancel", { connection: this.id }, { signal: request.signal });
    } catch (error) {
      if (error !== unanswered) throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * @param {unknown} error
 * @returns {boolean}
 */
export function hasEnded(error) {
  return error instanceof Failure && error.fault.class === "CONNECTION_ENDED";
}
