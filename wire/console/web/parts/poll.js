// Keeps a part of a page up to date.

import { fill } from "../lib/dom.js";
import { errorBox } from "./widgets.js";

/** A click is lost if what it began on is replaced before it ends. */
let pressing = false;
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(type, () => (pressing = type === "pointerdown"));

/**
 * Loads again and again while the tab is in view, and shows what has changed.
 * @template T
 * @param {object} task
 * @param {() => Promise<T>} task.load
 * @param {(data: T) => void} task.show
 * @param {(data: T) => number} task.pause Milliseconds until the next time; Infinity for never.
 * @param {HTMLElement} task.errors Takes the error of the latest attempt.
 * @param {AbortSignal} task.signal
 * @returns {() => void} Loads at once.
 */
export function poll({ load, show, pause, errors, signal }) {
  let shown = "";
  let timer = 0;
  let latest = 0;
  const step = async () => {
    clearTimeout(timer);
    const attempt = ++latest;
    let wait = 3000;
    try {
      const data = await load();
      if (attempt !== latest || signal.aborted) return;
      const text = JSON.stringify(data);
      if (text !== shown && !pressing) {
        show(data);
        shown = text;
      }
      wait = text === shown ? pause(data) : 300;
      fill(errors);
    } catch (error) {
      if (attempt !== latest || signal.aborted) return;
      fill(errors, errorBox(error));
    }
    if (wait < Infinity) timer = setTimeout(() => document.hidden || step(), wait);
  };
  signal.addEventListener("abort", () => clearTimeout(timer));
  document.addEventListener("visibilitychange", () => document.hidden || step(), { signal });
  step();
  return step;
}
