// Builds elements. A string only ever becomes a text node or an attribute, never markup.

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] A string is the class. A function listens for the event of that name.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  return fill(decorate(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes]
 * @param {Child[]} children
 * @returns {SVGElementTagNameMap[Tag]}
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(decorate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string} attributes
 * @returns {E}
 */
function decorate(element, attributes) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 * @returns {E}
 */
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(2)) {
    if (child !== false && child != null) nodes.append(child instanceof Node ? child : String(child));
  }
  element.replaceChildren(nodes);
  return element;
}

/**
 * Like fill, but it changes what is there to match, so that a selection, the focus and a scroll position outlast it.
 * Listeners are kept, so only a button needs a value that tells it from those that do something else.
 * @param {Element} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  matchChildren(element, fill(document.createElement("div"), ...children));
}

/**
 * @param {Node} element
 * @param {Node} model
 */
function matchChildren(element, model) {
  const [present, wanted] = [[...element.childNodes], [...model.childNodes]];
  for (const extra of present.slice(wanted.length)) extra.remove();
  wanted.forEach((node, i) => {
    const old = present[i];
    if (!old) element.appendChild(node);
    else if (old instanceof Text && node instanceof Text) old.data === node.data || (old.data = node.data);
    else if (old instanceof HTMLElement && node instanceof HTMLElement && canBecome(old, node)) matchElement(old, node);
    else old.replaceWith(node);
  });
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} model
 * @returns {boolean}
 */
function canBecome(old, model) {
  return old.tagName === model.tagName && (old.tagName !== "BUTTON" || (old.hasAttribute("value") && old.getAttribute("value") === model.getAttribute("value")));
}

/**
 * @param {HTMLElement} element
 * @param {HTMLElement} model
 */
function matchElement(element, model) {
  for (const name of element.getAttributeNames()) if (!model.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    // The content policy forbids setting a style as an attribute.
    if (name === "style") element.style.cssText = value;
    else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  matchChildren(element, model);
}
