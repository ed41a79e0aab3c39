// A text area with colours, line numbers and a mark for an error. The text area itself is transparent,
// over copies of its text, so the browser's own editing, undo and input methods all work.

import { fill, h } from "../lib/dom.js";
import { highlight } from "./highlight.js";

export class CodeBox {
  dialect = "default";
  colours = h("pre", { class: "code-layer", "aria-hidden": "true" });
  marks = h("pre", { class: "code-layer code-marks", "aria-hidden": "true" });
  numbers = h("pre", { class: "code-numbers", "aria-hidden": "true" });
  input = h("textarea", {
    class: "code-layer", "aria-label": "SQL", placeholder: "Write SQL here", wrap: "off", spellcheck: "false", autocapitalize: "off", autocomplete: "off",
    input: () => this.changed(), scroll: () => this.follow(), keydown: (event) => this.press(event),
  });
  element = h("div", "code-box", h("div", "code-gutter", this.numbers), h("div", "code-text", this.marks, this.colours, this.input));
  /** Escape lets the next Tab leave the box. */
  escaped = false;

  /**
   * @param {string} text
   * @param {() => void} onChange
   * @param {() => void} onSelect
   */
  constructor(text, onChange, onSelect) {
    this.onChange = onChange;
    this.input.value = text;
    for (const type of ["selectionchange", "select", "input", "keyup", "pointerup"]) this.input.addEventListener(type, onSelect);
  }

  /** @returns {{text: string, start: number, selected: boolean}} The selection, or without one everything. */
  chosen() {
    const { value, selectionStart: start, selectionEnd: end } = this.input;
    return start < end ? { text: value.slice(start, end), start, selected: true } : { text: value, start: 0, selected: false };
  }

  /**
   * Types over the selection, as one step that can be undone.
   * @param {string} text
   */
  type(text) {
    this.input.focus();
    if (!document.execCommand("insertText", false, text)) {
      this.input.setRangeText(text, this.input.selectionStart, this.input.selectionEnd, "end");
      this.changed();
    }
  }

  /**
   * Underlines the name or word at a place, and brings it into view.
   * @param {number} place
   * @returns {{line: number, column: number}}
   */
  mark(place) {
    const { value } = this.input;
    const start = Math.min(place, value.trimEnd().length);
    const word = /^(?:`[^`\n]*`|"[^"\n]*"|[\p{L}\d_$]+|\.(?=[\p{L}`"_]))+|^'[^'\n]*'|^\S/u.exec(value.slice(start, start + 500))?.[0] ?? " ";
    const mark = h("mark", {}, word);
    fill(this.marks, value.slice(0, start), mark);
    const { offsetLeft: x, offsetTop: y } = mark;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.input;
    if (y < scrollTop || y + mark.offsetHeight > scrollTop + clientHeight) this.input.scrollTop = y - clientHeight / 2;
    if (x < scrollLeft || x + mark.offsetWidth > scrollLeft + clientWidth) this.input.scrollLeft = x - clientWidth / 2;
    const lines = value.slice(0, start).split("\n");
    return { line: lines.length, column: [...lines[lines.length - 1]].length + 1 };
  }

  unmark() {
    fill(this.marks);
  }

  /** @param {string} [dialect] */
  paint(dialect = this.dialect) {
    const { value } = this.input;
    this.dialect = dialect;
    fill(this.colours, highlight(value, this.dialect));
    fill(this.numbers, value.split("\n").map((_, i) => i + 1).join("\n"));
    this.follow();
  }

  changed() {
    this.unmark();
    this.paint();
    this.onChange();
  }

  follow() {
    const { scrollLeft, scrollTop } = this.input;
    this.colours.style.translate = this.marks.style.translate = `${-scrollLeft}px ${-scrollTop}px`;
    this.numbers.style.translate = `0 ${-scrollTop}px`;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { value, selectionStart, selectionEnd } = this.input;
    const plain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
    if (plain && event.key === "Tab" && !this.escaped && selectionStart === selectionEnd) {
      event.preventDefault();
      this.type("  ");
    } else if (plain && event.key === "Enter") {
      const before = value.slice(0, selectionStart);
      const indent = /^[ \t]+/.exec(before.slice(before.lastIndexOf("\n") + 1));
      if (indent) {
        event.preventDefault();
        this.type(`\n${indent[0]}`);
      }
    }
    this.escaped = event.key === "Escape";
  }
}
