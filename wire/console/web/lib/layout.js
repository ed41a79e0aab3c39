// Lays a directed graph out in layers. Edges run along one axis, and a layer's nodes stand side by side across it.

/** @typedef {{id: string, along: number, across: number}} Box A node's size on each axis. */
/** @typedef {{from: string, to: string}} Link */
/** @typedef {{along: number, across: number}} Point */

/**
 * A node, or the place that a long edge takes in a layer that it passes.
 * @typedef {object} Slot
 * @property {number} along
 * @property {number} across
 * @property {number} layer
 * @property {number} center
 * @property {Slot[]} before
 * @property {Slot[]} after
 */

/**
 * @param {Box[]} boxes
 * @param {Link[]} links Cycles and repeats are allowed.
 * @param {Point} gap
 * @returns {{corners: Map<string, Point>, via: (link: Link) => Point[], size: Point}}
 */
export function layOut(boxes, links, gap) {
  const { order, forward } = breakCycles(boxes, links);
  const nodes = new Map(boxes.map((box) => [box.id, newSlot(box)]));
  const node = (/** @type {string} */ id) => /** @type {Slot} */ (nodes.get(id));
  const targets = (/** @type {string} */ id) => forward.get(id) ?? [];
  for (const id of order) for (const to of targets(id)) node(to).layer = Math.max(node(to).layer, node(id).layer + 1);
  // A source stands next to its first reader, not at the far edge.
  const reached = new Set([...forward.values()].flat());
  for (const id of order) {
    if (!reached.has(id) && targets(id).length) node(id).layer = Math.min(...targets(id).map((to) => node(to).layer)) - 1;
  }

  /** @type {Slot[][]} */
  const layers = [];
  /** @type {Map<string, Slot[]>} */
  const passes = new Map();
  for (const slot of nodes.values()) (layers[slot.layer] ??= []).push(slot);
  for (const [from, list] of forward) {
    for (const to of list) {
      const chain = [node(from)];
      for (let layer = node(from).layer + 1; layer < node(to).layer; layer++) {
        chain.push({ ...newSlot({ along: 0, across: 0 }), layer });
        (layers[layer] ??= []).push(chain[chain.length - 1]);
      }
      passes.set(JSON.stringify([from, to]), chain.slice(1));
      chain.push(node(to));
      chain.slice(1).forEach((slot, i) => {
        slot.before.push(chain[i]);
        chain[i].after.push(slot);
      });
    }
  }
  arrange(layers, gap.across);

  const slots = layers.flat();
  const low = slots.reduce((least, slot) => Math.min(least, slot.center - slot.across / 2), Infinity);
  const across = slots.reduce((most, slot) => Math.max(most, slot.center + slot.across / 2 - low), 0);
  const starts = [0];
  for (const layer of layers) starts.push(starts[starts.length - 1] + Math.max(...layer.map((slot) => slot.along)) + gap.along);
  return {
    corners: new Map([...nodes].map(([id, slot]) => [id, { along: starts[slot.layer], across: slot.center - slot.across / 2 - low }])),
    via: ({ from, to }) =>
      (passes.get(JSON.stringify([from, to])) ?? []).flatMap((slot) =>
        [starts[slot.layer], starts[slot.layer + 1] - gap.along].map((along) => ({ along, across: slot.center - low })),
      ),
    size: { along: Math.max(starts[starts.length - 1] - gap.along, 0), across },
  };
}

/**
 * @param {Point} size
 * @returns {Slot}
 */
function newSlot({ along, across }) {
  return { along, across, layer: 0, center: 0, before: [], after: [] };
}

/**
 * Leaves out the links that close a cycle.
 * @param {Box[]} boxes
 * @param {Link[]} links
 * @returns {{order: string[], forward: Map<string, string[]>}} The nodes, each before its targets, and those targets.
 */
function breakCycles(boxes, links) {
  const all = new Map(boxes.map((box) => [box.id, /** @type {Set<string>} */ (new Set())]));
  for (const { from, to } of links) all.get(from)?.add(to);
  /** @type {Map<string, string[]>} */
  const forward = new Map();
  /** @type {Set<string>} */
  const finished = new Set();
  const visit = (/** @type {string} */ id) => {
    if (forward.has(id)) return;
    forward.set(id, []);
    for (const to of all.get(id) ?? []) {
      visit(to);
      if (finished.has(to)) forward.get(id)?.push(to);
    }
    finished.add(id);
  };
  for (const { id } of boxes) visit(id);
  return { order: [...finished].reverse(), forward };
}

/**
 * Sweeps back and forth, moving each slot towards its neighbours in the layer just done.
 * @param {Slot[][]} layers
 * @param {number} gap
 */
function arrange(layers, gap) {
  for (const layer of layers) pack(layer, new Map(layer.map((slot) => [slot, 0])), gap);
  for (let sweep = 0; sweep < 12; sweep++) {
    const onward = sweep % 2 === 0;
    for (const layer of onward ? layers : [...layers].reverse()) {
      const wishes = new Map(layer.map((slot) => [slot, meanCenter(onward ? slot.before : slot.after) ?? slot.center]));
      // Only onward sweeps reorder, so that a tree keeps the order of its branches.
      if (onward) layer.sort((a, b) => (wishes.get(a) ?? 0) - (wishes.get(b) ?? 0));
      pack(layer, wishes, gap);
    }
  }
}

/**
 * @param {Slot[]} slots
 * @returns {number | undefined}
 */
function meanCenter(slots) {
  return slots.length ? slots.reduce((sum, slot) => sum + slot.center, 0) / slots.length : undefined;
}

/**
 * Puts slots as near their wishes as they can be, in order and apart. Those that collide move as one block.
 * @param {Slot[]} layer
 * @param {Map<Slot, number>} wishes
 * @param {number} gap
 */
function pack(layer, wishes, gap) {
  /** @type {{shift: number, count: number}[]} */
  const blocks = [];
  let end = 0;
  for (const slot of layer) {
    slot.center = end + slot.across / 2;
    end += slot.across + gap;
    let block = { shift: (wishes.get(slot) ?? 0) - slot.center, count: 1 };
    for (let last = blocks.at(-1); last && last.shift > block.shift; last = blocks.at(-1)) {
      const count = last.count + block.count;
      block = { shift: (last.shift * last.count + block.shift * block.count) / count, count };
      blocks.pop();
    }
    blocks.push(block);
  }
  let next = 0;
  for (const { shift, count } of blocks) for (let i = 0; i < count; i++) layer[next++].center += shift;
}
