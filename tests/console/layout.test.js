import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

// No package.json says that the page's files are modules.
const source = readFileSync(new URL("../../wire/console/web/lib/layout.js", import.meta.url), "base64");
const { layOut } = await import(`data:text/javascript;base64,${source}`);

test("cards never overlap, and edges run onwards unless they close a cycle", () => {
  for (let seed = 1; seed <= 300; seed++) {
    let state = seed;
    const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
    const boxes = Array.from({ length: 1 + below(25) }, (_, i) => ({ id: `${i}`, along: 20 + below(200), across: 20 + below(200) }));
    const cyclic = seed % 2 === 0;
    const links = Array.from({ length: below(40) }, () => ({ from: `${below(boxes.length)}`, to: `${below(boxes.length)}` }))
      .filter(({ from, to }) => cyclic || Number(from) > Number(to));
    const { corners, size } = layOut(boxes, links, { along: 10, across: 10 });
    const endsBefore = (a, b, axis) => corners.get(a.id)[axis] + a[axis] < corners.get(b.id)[axis];
    for (const a of boxes) {
      for (const axis of ["along", "across"]) {
        assert.ok(corners.get(a.id)[axis] > -1e-6 && corners.get(a.id)[axis] + a[axis] < size[axis] + 1e-6, `seed ${seed}: ${a.id} is outside`);
      }
      for (const b of boxes.filter((other) => other !== a)) {
        assert.ok(["along", "across"].some((axis) => endsBefore(a, b, axis) || endsBefore(b, a, axis)), `seed ${seed}: ${a.id} overlaps ${b.id}`);
      }
    }
    if (!cyclic) for (const { from, to } of links) assert.ok(endsBefore(boxes[from], boxes[to], "along"), `seed ${seed}: ${from} to ${to}`);
  }
});
