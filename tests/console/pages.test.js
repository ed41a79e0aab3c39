import assert from "node:assert/strict";
import { consoleTests, eventually } from "./harness.js";

const test = consoleTests();

test("each page of a new server says what to do, and its examples run", async (page) => {
  const titles = { tables: "There are no tables yet", queries: "No statements yet", lineage: "There is no lineage yet", pipelines: "There are no pipelines yet" };
  for (const [name, title] of Object.entries(titles)) {
    await page.visit(name);
    await page.shows(".nothing h2", [title]);
  }
  await page.press("Make one in the editor");
  await page.press("Run");
  await page.shows(".done .badge", ["CREATE PIPELINE"]);
  await page.visit("tables");
  await page.press("Make one in the editor");
  await page.press("Run");
  await page.shows(".tree .is-table", ["numbers"]);
  await page.reload();
  await page.press("Try an example");
  await page.shows(".summary", /^90 rows/);
});

test("a table shows its columns, files and history, and its rows at each version", async (page, server) => {
  await server.sql(`CREATE TABLE people (id INT NOT NULL, team STRING COMMENT 'Their team') PARTITIONED BY (team);
    INSERT INTO people VALUES (1, 'a'), (2, 'a'), (3, 'b'); DELETE FROM people WHERE id = 1`);
  await page.visit("tables");
  await page.getByRole("link", { name: "people" }).click();
  await page.shows(".list td", ["1", "id", "int NOT NULL", "", "2", "teamPartition", "string", "Their team"]);
  await page.tab("History");
  await page.shows(".timeline .what", ["v2DELETE", "v1WRITE", "v0CREATE TABLE"]);
  await page.shows(".changes", ["1 deleted", "3 added"]);
  const ids = async () => (await page.locator(".grid td.number").allTextContents()).sort();
  await eventually(ids, ["2", "3"]);
  await page.locator(".timeline button", { hasText: "v1" }).click();
  await eventually(ids, ["1", "2", "3"]);
  await page.getByLabel("Version").fill("0");
  await page.getByLabel("Version").press("Enter");
  await page.shows(".summary", ["0 rows"]);
  await server.sql("INSERT OVERWRITE people VALUES (2, 'a'), (3, 'b')");
  await page.press("Open in the editor");
  await page.goBack();
  await page.shows(".changes", ["2 written over the old", "1 deleted", "3 added"]);
  await page.tab("Files");
  await eventually(async () => (await page.locator(".files td.code").allTextContents()).map((path) => path.split("/")[0]).sort(), ["team=a", "team=b"]);
  await page.tab("Details");
  await page.shows(".sql", /^CREATE TABLE deltasql.default.people/);

  await page.visit("tables?catalog=deltasql&schema=default&table=gone");
  await page.shows(".error-box", /TABLE_OR_VIEW_NOT_FOUND/);
});

test("a plan has each operator's rows, and repeats are grouped", async (page, server) => {
  const join = (limit) => `SELECT count(*) FROM range(1000) a JOIN range(${limit}) b ON a.id % 100 = b.id;`;
  await server.sql(join(20) + join(10));
  await page.visit("queries");
  await page.getByLabel("Filter").fill("JOIN range");
  await page.tab("By digest");
  await eventually(() => page.locator("tbody td:nth-child(3)").allTextContents(), ["2"]);
  await page.locator(".statement a").click();
  await page.locator(".statement a", { hasText: "range(10) b" }).click();
  await page.shows(".operator:has-text('HashJoin') .card-figures", /^100 rows[\d.]+ m?s$/);
  const [root, below] = await Promise.all([0, 1].map((i) => page.locator(".operator").nth(i).boundingBox()));
  assert.ok(root.y + root.height < below.y);
  assert.equal(await page.locator(".graph-edges path").count(), (await page.locator(".operator").count()) - 1);
});

test("a running statement's plan is live, and it can be canceled", async (page, server) => {
  const outcome = server.sql("SELECT sum(hash(id)) FROM range(1000000000000)").catch((error) => error.message);
  await page.visit("queries");
  await page.locator("tr:has(.busy) .statement a").click();
  const scanned = async () => Number((await page.locator(".operator .card-figures span").allTextContents()).at(-2).replace(/\D/g, ""));
  await eventually(async () => (await scanned()) > 0, true);
  const first = await scanned();
  await eventually(async () => (await scanned()) > first, true);
  await page.press("Cancel");
  assert.match(await outcome, /CANCEL/);
  await page.shows(".panel .badge", ["Canceled"]);
});

test("a pipeline is validated and refreshed, and its columns are traced", async (page, server) => {
  await server.sql("CREATE PIPELINE shop TARGET shop FROM 'examples/shop'");
  await page.visit("pipelines?name=shop");
  await page.shows("h1 .badge", ["Never run"]);
  await page.press("Validate");
  await page.shows("h1 .badge", /^Valid at 2/);
  assert.equal(await page.locator(".graph-edges path").count(), 7);
  await page.press("Refresh");
  await page.shows(".dataset .status", Array(5).fill("Completed"));
  const silver = page.locator(".dataset", { hasText: "orders_silver" });
  assert.match(await silver.textContent(), /6 rows written1 dropped2 of 3 expectations unmet/);
  await silver.click();
  await page.shows(".panel .list td:not(.narrow)", ["identified", "7", "0", "priced", "6", "1", "dated", "6", "1"]);
  await page.shows(".panel dd >> nth=0", ["6"]);
  await page.shows(".events td:last-child", ["Flow 'deltasql.shop.orders_silver' has COMPLETED.", "Flow 'deltasql.shop.orders_silver' is RUNNING."]);

  await page.locator(".panel").getByRole("link", { name: "Lineage" }).click();
  await page.press("revenue");
  await page.shows(".chip.origin", ["data/orders › amount"]);
  assert.deepEqual((await page.locator(".column.lit").allTextContents()).sort(), ["amount", "amount", "amount", "revenue"]);
  assert.equal(await page.locator(".graph-edges .lit").count(), 3);
  await page.press("orders");
  await page.shows(".trace", /has no source column/);
});

test("the graph follows a refresh that someone else started, to its end", async (page, server) => {
  await server.sql(`CREATE PIPELINE slow TARGET slow AS $$
    CREATE MATERIALIZED VIEW quick AS SELECT 1 AS n;
    CREATE MATERIALIZED VIEW endless AS SELECT sum(hash(id, n)) AS n FROM range(1000000000000), quick;
    CREATE MATERIALIZED VIEW last AS SELECT * FROM endless $$`);
  await page.visit("pipelines?name=slow");
  await page.shows("h1 .badge", ["Never run"]);
  const refresh = server.sql("REFRESH PIPELINE slow").catch(() => {});
  await page.shows(".dataset .status", ["Completed", "Running", "Waiting"]);
  assert.ok(await page.getByRole("button", { name: "Refresh", exact: true }).isDisabled());
  await page.visit("queries");
  await page.locator("tr:has(.busy)", { hasText: "VIEW endless" }).getByRole("button").click();
  await refresh;
  await page.visit("pipelines?name=slow");
  await page.shows("h1 .badge", ["Canceled"]);
});

test("a pipeline's errors are shown on their dataset", async (page, server) => {
  await server.sql("CREATE PIPELINE broken TARGET broken AS $$ CREATE MATERIALIZED VIEW v AS SELECT nope FROM range(1) $$");
  await page.visit("pipelines?name=broken");
  await page.press("Refresh");
  await page.shows(".dataset .status", ["Failed"]);
  await page.shows(".problems .error-box", /line 1.*`nope`/);
});
