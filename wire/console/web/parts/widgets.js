// The small pieces that every page is made of.

import { Failure } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";

/** @import {Child} from "../lib/dom.js" */

/**
 * @param {unknown} error
 * @param {Child} [extra]
 * @returns {HTMLElement}
 */
export function errorBox(error, extra) {
  const fault = error instanceof Failure ? error.fault : { message: String(error) };
  return h("div", { class: "error-box", role: "alert" },
    fault.class && h("div", "error-class", fault.class, fault.state && h("span", "muted", ` · SQLSTATE ${fault.state}`)),
    h("div", {}, fault.message),
    [fault.detail, fault.hint].map((text) => !!text && h("div", "muted", text)),
    extra);
}

/**
 * Says why there is nothing to show, and what to do about it.
 * @param {string} title
 * @param {Child[]} advice
 * @returns {HTMLElement}
 */
export function nothing(title, ...advice) {
  return h("div", "nothing", h("h2", {}, title), ...advice.map((part) => (typeof part === "string" ? h("p", {}, part) : part)));
}

/** @type {Record<string, string>} */
const tones = { RUNNING: "busy", FINISHED: "good", COMPLETED: "good", FAILED: "bad", ERROR: "bad", CANCELED: "warn", SKIPPED: "warn", WARN: "warn" };

/**
 * @param {string | null | undefined} status
 * @returns {string} The class that colours it.
 */
export function tone(status) {
  return Object.hasOwn(tones, status ?? "") ? tones[status ?? ""] : "plain";
}

/**
 * @param {string} status Such as RUNNING.
 * @returns {HTMLElement}
 */
export function statusBadge(status) {
  return h("span", `badge ${tone(status)}`, words(status));
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [className]
 * @returns {HTMLButtonElement}
 */
export function button(label, action, className = "") {
  return h("button", { type: "button", class: `button ${className}`, click: action }, label);
}

/**
 * @template {string} Key
 * @param {[Key, string][]} choices Each with its label.
 * @param {Key} first
 * @param {(key: Key) => void} choose
 * @returns {HTMLElement}
 */
export function tabs(choices, first, choose) {
  const mark = (/** @type {Key} */ key) => buttons.forEach((tab, i) => tab.setAttribute("aria-selected", String(choices[i][0] === key)));
  const buttons = choices.map(([key, label]) => {
    const click = () => {
      mark(key);
      choose(key);
    };
    return h("button", { type: "button", role: "tab", click }, label);
  });
  mark(first);
  return h("div", { class: "tabs", role: "tablist" }, buttons);
}

/**
 * @param {string} label
 * @param {[string, string][]} choices Each value with its text.
 * @param {string} first
 * @param {(value: string) => unknown} choose
 * @returns {HTMLSelectElement}
 */
export function select(label, choices, first, choose) {
  /** @type {HTMLSelectElement} */
  const element = h("select", { "aria-label": label, change: () => choose(element.value) },
    choices.map(([value, text]) => h("option", { value, selected: value === first }, text)));
  return element;
}

/**
 * @param {string} label
 * @param {(text: string) => void} search
 * @param {string} [first]
 * @returns {HTMLInputElement}
 */
export function searchBox(label, search, first = "") {
  return h("input", { type: "search", placeholder: label, "aria-label": label, value: first, input: (event) => search(event.target.value) });
}

/**
 * Labelled values, without the empty ones.
 * @param {[string, Child][]} pairs
 * @param {"facts" | "figures"} [look] A list, or a row of large numbers.
 * @returns {HTMLElement}
 */
export function facts(pairs, look = "facts") {
  const filled = pairs.filter(([, value]) => value != null && value !== "" && value !== false);
  return h("dl", look, filled.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))));
}

/**
 * @template T
 * @param {T[]} items
 * @param {[string, (item: T, index: number) => Child, string?][]} columns Each with its heading, its cell and its class.
 * @returns {HTMLTableElement}
 */
export function list(items, columns) {
  return h("table", "list",
    h("thead", {}, h("tr", {}, columns.map(([heading, , className]) => h("th", className ?? {}, heading)))),
    h("tbody", {}, items.map((item, i) => h("tr", {}, columns.map(([, cell, className]) => h("td", className ?? {}, cell(item, i)))))));
}

/**
 * @param {number} share From 0 to 1.
 * @param {string} [className]
 * @returns {HTMLElement}
 */
export function meter(share, className = "") {
  const bar = h("span");
  bar.style.width = `${Math.min(share || 0, 1) * 100}%`;
  return h("span", `meter ${className}`, bar);
}

/** @type {WeakMap<Element, AbortController>} */
const loads = new WeakMap();

/**
 * Fills a place with what build makes, or with its error. A later load into that place cancels this one.
 * @param {HTMLElement} place
 * @param {AbortSignal} outer
 * @param {(signal: AbortSignal) => Promise<Child>} build
 * @returns {Promise<void>}
 */
export async function loadInto(place, outer, build) {
  const own = new AbortController();
  loads.get(place)?.abort();
  loads.set(place, own);
  const signal = AbortSignal.any([outer, own.signal]);
  fill(place, h("div", "loading", "Loading…"));
  const content = await build(signal).catch(errorBox);
  if (!signal.aborted) fill(place, content);
}

/**
 * Shows a dialog until one of its buttons, or Escape, is pressed.
 * @param {string} title
 * @param {Child} content
 * @param {string} [action] The label of a button that goes ahead with something drastic.
 * @returns {Promise<boolean>} Whether that one was pressed.
 */
export function dialog(title, content, action) {
  return new Promise((resolve) => {
    const close = () => {
      box.remove();
      resolve(box.returnValue === "yes");
    };
    /** @type {HTMLDialogElement} */
    const box = h("dialog", { close, "aria-label": title }, h("h2", {}, title), content,
      h("div", "toolbar end", button(action ? "Cancel" : "Close", () => box.close()), action && button(action, () => box.close("yes"), "danger")));
    document.body.append(box);
    box.showModal();
  });
}
