// The catalogs, schemas and tables that the user may see.

import { fetchRows } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { fullName } from "../lib/format.js";
import { errorBox, searchBox } from "./widgets.js";

/** @import {TableName} from "../lib/format.js" */
/** @typedef {{name: string, error?: unknown, schemas: Map<string, {name: TableName, type: string}[]>}} Catalog */

/** A schema lists no more than this; the filter finds the rest. */
const maxListed = 500;

/**
 * @param {string} catalog
 * @returns {Promise<Catalog>}
 */
async function loadCatalog(catalog) {
  try {
    const [schemas, tables] = await Promise.all([fetchRows("schemas", { catalog }), fetchRows("tables", { catalog })]);
    /** @type {Catalog["schemas"]} */
    const bySchema = new Map(schemas.map((row) => [row.namespace ?? "", []]));
    for (const row of tables) {
      const name = { catalog, schema: row.table_schema ?? "", table: row.table_name ?? "" };
      bySchema.set(name.schema, bySchema.get(name.schema) ?? []).get(name.schema)?.push({ name, type: row.table_type ?? "" });
    }
    return { name: catalog, schemas: bySchema };
  } catch (error) {
    return { name: catalog, error, schemas: new Map() };
  }
}

export class CatalogTree {
  /** @type {Catalog[]} */
  catalogs = [];
  /** @type {Map<string, boolean>} The branches that the user has opened or closed. */
  toggled = new Map();
  current = "";
  filter = searchBox("Filter tables", () => this.paint());
  scrolled = 0;
  /** @type {HTMLElement} */
  branches = h("div", { class: "tree", scroll: () => (this.scrolled = this.branches.scrollTop) });
  element = h("aside", "side", this.filter, this.branches);

  /** @param {(name: TableName) => HTMLElement} leaf Makes the link or button of a table. */
  constructor(leaf) {
    this.leaf = leaf;
  }

  /**
   * Puts the tree beside a page's content, scrolled as it was.
   * @param {HTMLElement} root
   * @param {HTMLElement} content
   */
  attach(root, content) {
    fill(root, this.element, content);
    this.paint();
    this.branches.scrollTop = this.scrolled;
  }

  /** @returns {Promise<void>} */
  async load() {
    try {
      const catalogs = [];
      for (const row of await fetchRows("catalogs")) catalogs.push(await loadCatalog(row.catalog ?? ""));
      this.catalogs = catalogs;
      this.paint();
      this.branches.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    } catch (error) {
      fill(this.branches, errorBox(error));
    }
  }

  /** @returns {number} */
  tableCount() {
    return this.catalogs.flatMap((catalog) => [...catalog.schemas.values()].flat()).length;
  }

  paint() {
    const wanted = this.filter.value.trim().toLowerCase();
    const few = this.tableCount() <= 100;
    const branch = (/** @type {string[]} */ path, /** @type {boolean} */ open, /** @type {HTMLElement[]} */ children) => {
      const key = JSON.stringify(path);
      const summary = h("summary", { click: () => this.toggled.set(key, !details.open) }, path[path.length - 1]);
      /** @type {HTMLDetailsElement} */
      const details = h("details", { open: wanted ? true : (this.toggled.get(key) ?? open) }, summary, children);
      return details;
    };
    const catalogs = this.catalogs.flatMap(({ name: catalog, error, schemas }) => {
      const children = [...schemas].flatMap(([schema, all]) => {
        const tables = all.filter(({ name }) => `${name.catalog}.${name.schema}.${name.table}`.toLowerCase().includes(wanted));
        if (wanted && !tables.length) return [];
        const leaves = tables.slice(0, maxListed).map(({ name, type }) => this.paintLeaf(name, type));
        if (!tables.length) leaves.push(h("div", "leaf muted", "No tables"));
        if (tables.length > maxListed) leaves.push(h("div", "leaf muted", `${tables.length - maxListed} more; use the filter`));
        return [branch([catalog, schema], few || tables.some(({ name }) => fullName(name) === this.current), leaves)];
      });
      return wanted && !children.length ? [] : [branch([catalog], true, error ? [errorBox(error)] : children)];
    });
    fill(this.branches, catalogs, !!wanted && !catalogs.length && h("p", "muted padded", "No table matches."));
  }

  /**
   * @param {TableName} name
   * @param {string} type
   * @returns {HTMLElement}
   */
  paintLeaf(name, type) {
    const leaf = this.leaf(name);
    leaf.classList.add("leaf", type.includes("VIEW") ? "is-view" : "is-table");
    if (fullName(name) === this.current) leaf.setAttribute("aria-current", "true");
    return leaf;
  }
}
