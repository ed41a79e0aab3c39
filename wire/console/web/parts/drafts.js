// The editor's texts, a tab for each. They survive a reload, and go with the browser's tab.

import { currentLogin } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { CodeBox } from "./codebox.js";
import { dialog, tabs } from "./widgets.js";

const storageKey = "deltasql.drafts";

export class Drafts {
  user = currentLogin()?.user;
  dialect = "default";
  /** @type {CodeBox[]} */
  boxes = [];
  bar = h("div", "drafts");
  frame = h("div", "code-frame");

  /** @param {() => void} onSelect Called when the selection may have changed. */
  constructor(onSelect) {
    this.onSelect = onSelect;
    const saved = JSON.parse(sessionStorage.getItem(storageKey) ?? "null");
    /** @type {{texts: string[], current: number}} */
    const { texts, current } = saved?.user === this.user ? saved : { texts: [""], current: 0 };
    this.boxes = texts.map((text) => this.newBox(text));
    this.current = this.boxes[current];
    this.paint();
  }

  /**
   * @param {string} text
   * @returns {CodeBox}
   */
  newBox(text) {
    return new CodeBox(text, () => this.save(), this.onSelect);
  }

  /**
   * A statement from elsewhere gets a draft of its own, or Run would repeat whatever stood before it.
   * @param {string} text
   */
  add(text) {
    const box = this.newBox(text);
    this.boxes = [...this.boxes.filter((other) => other.input.value.trim()), box];
    this.choose(box);
  }

  /** @returns {Promise<void>} */
  async close() {
    const { current } = this;
    if (current.input.value.trim() && !(await dialog("Close this draft?", h("p", {}, "Its text will be lost."), "Close the draft"))) return;
    const at = this.boxes.indexOf(current);
    this.boxes.splice(at, 1);
    this.choose(this.boxes[Math.max(at - 1, 0)]);
  }

  /** @param {CodeBox} box */
  choose(box) {
    this.current = box;
    this.paint();
    this.save();
    box.input.focus();
    this.onSelect();
  }

  /** @param {string} dialect */
  setDialect(dialect) {
    this.dialect = dialect;
    this.current.paint(dialect);
  }

  paint() {
    const control = (/** @type {string} */ sign, /** @type {string} */ label, /** @type {() => unknown} */ click) =>
      h("button", { type: "button", class: "control", "aria-label": label, title: label, click }, sign);
    fill(this.bar,
      tabs(this.boxes.map((_, i) => [String(i), `Draft ${i + 1}`]), String(this.boxes.indexOf(this.current)), (i) => this.choose(this.boxes[Number(i)])),
      control("+", "New draft", () => this.add("")),
      this.boxes.length > 1 && control("×", "Close this draft", () => this.close()));
    fill(this.frame, this.current.element);
    this.current.paint(this.dialect);
  }

  save() {
    const saved = { user: this.user, texts: this.boxes.map((box) => box.input.value), current: this.boxes.indexOf(this.current) };
    try {
      sessionStorage.setItem(storageKey, JSON.stringify(saved));
    } catch {
      sessionStorage.removeItem(storageKey); // they are over the browser's quota
    }
  }
}
