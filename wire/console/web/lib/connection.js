// The editor's own connection, which keeps its settings, temporary views and transaction between runs.

import { Failure, post, stream } from "./api.js";

/** @import {Reader, State} from "./api.js" */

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
   * @param {string} text
   * @param {Reader} reader
   * @param {boolean} [whole] Asks for all rows, and not only as many as a page can show.
   * @returns {Promise<void>}
   */
  async run(text, reader, whole = false) {
    let started = () => {};
    this.started = new Promise((resolve) => (started = resolve));
    const attempt = async () => {
      await this.open();
      await stream("run", { connection: this.id, text, whole }, { ...reader, started, state: (state) => this.become(this.id, state) });
    };
    try {
      // One that ended before its first statement can be replaced with nothing lost.
      await attempt().catch((error) => (!this.used && this.forgetIfEnded(error) ? attempt() : Promise.reject(error)));
      this.used = true;
    } catch (error) {
      this.used = !this.forgetIfEnded(error) && !!this.id;
      throw error;
    } finally {
      started();
    }
  }

  /**
   * @param {unknown} error
   * @returns {boolean}
   */
  forgetIfEnded(error) {
    const ended = error instanceof Failure && error.fault.class === "CONNECTION_ENDED";
    if (ended) this.become("");
    return ended;
  }

  /** @returns {Promise<void>} */
  async cancel() {
    await this.started;
    await post("cancel", { connection: this.id });
  }
}
