// Draws a directed graph: cards as HTML, over edges as SVG, in a view that pans and zooms.

import { fill, h, svg } from "../lib/dom.js";
import { layOut } from "../lib/layout.js";

/** @import {Point} from "../lib/layout.js" */
/** @typedef {{id: string, element: HTMLElement}} GraphNode */

/**
 * @typedef {object} GraphEdge
 * @property {string} from
 * @property {string} to
 * @property {HTMLElement} [fromPort] The row of a card at which it starts, in place of the card's middle.
 * @property {HTMLElement} [toPort]
 * @property {string} [className]
 * @property {number} [width]
 */

const padding = 24;
const minZoom = 0.2;
/** Text is too small below this, so a graph that needs less starts out scrolled. */
const minFirstZoom = 0.8;

export class Graph {
  zoom = 1;
  zoomedByUser = false;
  width = 0;
  height = 0;
  canvas = h("div", "graph-canvas");
  extent = h("div", "graph-extent", this.canvas);
  viewport = h("div", { class: "graph-viewport", tabindex: 0, pointerdown: (event) => this.startPan(event) }, this.extent);
  element = h("div", "graph", this.viewport, h("div", "graph-controls",
    this.control("−", "Zoom out", () => this.zoom / 1.25),
    this.control("+", "Zoom in", () => this.zoom * 1.25),
    this.control("Fit", "Fit the whole graph", () => this.fittingZoom())));

  /** @param {"right" | "down"} direction */
  constructor(direction) {
    this.sideways = direction === "right";
    new ResizeObserver(() => this.settleZoom()).observe(this.element);
  }

  /**
   * The graph must be in the page, since its cards are measured.
   * @param {GraphNode[]} nodes
   * @param {GraphEdge[]} edges
   * @param {HTMLElement} [lead] The card to have in view at first.
   */
  draw(nodes, edges, lead) {
    const first = !this.width;
    const focused = [...this.canvas.children].indexOf(/** @type {Element} */ (document.activeElement));
    const lines = svg("svg", "graph-edges");
    fill(this.canvas, lines, nodes.map((node) => node.element));
    /** @type {HTMLElement | undefined} */ (this.canvas.children[focused])?.focus({ preventScroll: true });

    const boxes = new Map(nodes.map(({ id, element }) => [id, { id, ...this.point(element.offsetWidth, element.offsetHeight) }]));
    const { corners, via, size } = layOut([...boxes.values()], edges, this.sideways ? { along: 52, across: 22 } : { along: 30, across: 20 });
    const end = (/** @type {string} */ id, /** @type {HTMLElement | undefined} */ port, /** @type {boolean} */ leaving) => {
      const [corner, box] = /** @type {Point[]} */ ([corners.get(id), boxes.get(id)]);
      const across = port ? port.offsetTop + port.offsetHeight / 2 : box.across / 2;
      return { along: corner.along + (leaving ? box.along : 0), across: corner.across + across };
    };
    const paths = edges.map((edge) => {
      const points = [end(edge.from, edge.fromPort, true), ...via(edge), end(edge.to, edge.toPort, false)];
      return svg("path", { d: this.curve(points), class: edge.className, "stroke-width": edge.width ?? 1.5 });
    });
    fill(lines, paths);
    for (const { id, element } of nodes) {
      const [left, top] = this.xy(/** @type {Point} */ (corners.get(id)));
      Object.assign(element.style, { left: `${left}px`, top: `${top}px` });
    }
    [this.width, this.height] = this.xy(size).map((end) => end + padding);
    this.settleZoom();
    if (first && lead) this.reveal(lead);
  }

  /** @param {HTMLElement} card */
  reveal(card) {
    const { clientWidth, clientHeight } = this.viewport;
    this.viewport.scrollLeft = (card.offsetLeft + card.offsetWidth / 2) * this.zoom - clientWidth / 2;
    this.viewport.scrollTop = (card.offsetTop + card.offsetHeight / 2) * this.zoom - clientHeight / 2;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Point}
   */
  point(x, y) {
    return this.sideways ? { along: x, across: y } : { along: y, across: x };
  }

  /**
   * @param {Point} point
   * @returns {number[]}
   */
  xy({ along, across }) {
    return (this.sideways ? [along, across] : [across, along]).map((at) => Math.round(at + padding));
  }

  /**
   * @param {Point[]} points
   * @returns {string} A path through them, with an arrowhead if the graph runs sideways.
   */
  curve(points) {
    const bends = points.slice(1).map((to, i) => {
      const from = points[i];
      if (to.along >= from.along) {
        const middle = (from.along + to.along) / 2;
        return `C${this.xy({ ...from, along: middle })} ${this.xy({ ...to, along: middle })} ${this.xy(to)}`;
      }
      // An edge that closes a cycle runs back through the margin, where no card hides it.
      const [out, back, across] = [from.along + padding / 2, to.along - padding / 2, -padding / 2];
      const corners = [{ ...from, along: out }, { along: out, across }, { along: back, across }, { ...to, along: back }, to];
      return corners.map((corner) => `L${this.xy(corner)}`).join("");
    });
    return `M${this.xy(points[0])}${bends.join("")}${this.sideways ? "m-6,-4l6,4l-6,4" : ""}`;
  }

  /** @returns {number} */
  fittingZoom() {
    return Math.min(1, (this.element.clientWidth - 4) / this.width, (this.element.clientHeight - 4) / this.height);
  }

  settleZoom() {
    this.setZoom(this.zoomedByUser ? this.zoom : Math.max(this.fittingZoom() || 1, minFirstZoom));
  }

  /** @param {number} zoom */
  setZoom(zoom) {
    this.zoom = Math.min(Math.max(zoom, minZoom), 2);
    this.canvas.style.scale = String(this.zoom);
    Object.assign(this.extent.style, { width: `${this.width * this.zoom}px`, height: `${this.height * this.zoom}px` });
  }

  /**
   * @param {string} text
   * @param {string} label
   * @param {() => number} zoom
   * @returns {HTMLElement}
   */
  control(text, label, zoom) {
    const click = () => {
      const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.viewport;
      const before = this.zoom;
      this.zoomedByUser = true;
      this.setZoom(zoom());
      const factor = this.zoom / before;
      this.viewport.scrollTo((scrollLeft + clientWidth / 2) * factor - clientWidth / 2, (scrollTop + clientHeight / 2) * factor - clientHeight / 2);
    };
    return h("button", { type: "button", class: "button", "aria-label": label, title: label, click }, text);
  }

  /** @param {PointerEvent} start */
  startPan(start) {
    const onScrollbar = start.target === this.viewport && (start.offsetX >= this.viewport.clientWidth || start.offsetY >= this.viewport.clientHeight);
    if (start.pointerType !== "mouse" || start.button || onScrollbar || /** @type {Element} */ (start.target).closest(".card")) return;
    const { scrollLeft, scrollTop } = this.viewport;
    const panning = new AbortController();
    const move = (/** @type {PointerEvent} */ now) =>
      this.viewport.scrollTo(scrollLeft + start.clientX - now.clientX, scrollTop + start.clientY - now.clientY);
    addEventListener("pointermove", move, { signal: panning.signal });
    addEventListener("pointerup", () => panning.abort(), { signal: panning.signal });
    start.preventDefault();
  }
}
