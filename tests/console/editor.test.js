import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { consoleTests, eventually } from "./harness.js";

const test = consoleTests("CREATE TABLE t (id INT)");
const endless = "SELECT count(*) FROM range(1000000000000) WHERE hash(id) = 1";

async function download(page, label) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.press(label)]);
  return readFile(await file.path(), "utf8");
}

test("values keep all their digits, and NULL is no string", async (page) => {
  await page.visit("editor");
  await page.run("SELECT 9007199254740993L AS big, 1.10 AS exact, NULL AS missing, 'NULL' AS word, true AS yes, array(1, NULL) AS list");
  await page.shows(".grid td", ["9007199254740993", "1.10", "NULL", "NULL", "true", "[1,null]"]);
  await page.shows(".grid td.null", ["NULL"]);
  await page.shows(".grid .type", ["bigint", "decimal(3,2)", "void", "string", "boolean", "array<int>"]);
});

test("an error is marked where it lies, and earlier statements stand", async (page, server) => {
  await page.visit("editor");
  await page.run("INSERT INTO t VALUES (1); -- 🙂 é\nSELECT '🙂', idd FROM t; INSERT INTO t VALUES (2)");
  await page.shows("mark", ["idd"]);
  await page.shows(".error-box", /UNRESOLVED_COLUMN.*Did you mean `id`.*Line 2, column 13/);
  assert.deepEqual(await server.sql("SELECT id FROM t; DELETE FROM t"), [["1"]]);

  await page.run("SELECT 1;\n-- no place is known\nSELECT raise_error('boom') FROM range(2)");
  await page.shows(".error-box", /boom.*Line 3/);
  await page.getByLabel("SQL").press("x");
  await page.shows("mark", []);
});

test("Ctrl+Enter runs the selection alone", async (page) => {
  await page.visit("editor");
  const box = page.getByLabel("SQL");
  await box.fill("SELECT 1 / 0;\nSELECT nope");
  await box.press("Shift+Home");
  await page.shows(".bar .primary", ["Run selection"]);
  await box.press("Control+Enter");
  await page.shows("mark", ["nope"]);
});

test("Run repeats no write that the user has left behind", async (page, server) => {
  await page.visit("editor");
  await page.run("CREATE TABLE IF NOT EXISTS once (n INT); INSERT INTO once VALUES (1);\n");
  await page.getByLabel("SQL").press("Shift+ArrowLeft");
  await page.getByLabel("SQL").press("Control+Enter");
  await page.visit("tables?catalog=deltasql&schema=default&table=once");
  await page.press("Query");
  await page.press("Run");
  await page.shows(".grid td", ["1"]);
  await page.reload();
  await page.tab("Draft 1");
  assert.match(await page.getByLabel("SQL").inputValue(), /INSERT INTO once/);

  await server.sql(`DELETE FROM once WHERE true ${"-- a remark\n".repeat(2000)} AND false`);
  await page.visit("queries");
  await page.locator(".statement a", { hasText: "DELETE FROM once" }).click();
  await page.shows(".panel .sql", /\n<cut>$/);
  await page.shows(".tab-bar .button", ["Other runs"]);
});

test("Cancel stops a statement, and the connection lives on", async (page) => {
  await page.visit("editor");
  await page.run("CREATE TEMPORARY VIEW kept AS SELECT 7");
  await page.getByLabel("SQL").fill(endless);
  await page.press("Run");
  await page.press("Cancel");
  await page.shows(".error-box", /57014/);
  await page.run("SELECT * FROM kept");
  await page.shows(".grid td", ["7"]);
});

test("a transaction whose connection has ended does not go on", async (page, server) => {
  await page.visit("editor");
  await page.run("BEGIN; INSERT INTO t VALUES (1)");
  await page.shows(".bar .badge", ["In a transaction"]);
  await server.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'idle in transaction'");
  await page.run("INSERT INTO t VALUES (2); COMMIT");
  await page.shows(".error-box", /CONNECTION_ENDED.*rolled back/);
  await page.run("INSERT INTO t VALUES (2); COMMIT");
  await page.press("Connect again");
  await page.shows(".output *", []);
  await page.run("SELECT count(*) FROM t");
  await page.shows(".grid td", ["0"]);
});

test("the dialect can be chosen, and follows SET", async (page) => {
  await page.visit("editor");
  await page.getByLabel("Dialect").selectOption("spark");
  await page.locator(".bar .primary:enabled").waitFor();
  await page.run(`SELECT "text"; SET dialect = 'default'`);
  await page.shows(".grid td", ["text"]);
  await eventually(() => page.getByLabel("Dialect").inputValue(), "default");
});

test("a download keeps formulas from running, and has every row", async (page) => {
  await page.visit("editor");
  await page.run(`SELECT -5 AS "=n", ' =1+1' AS f, 'a,"b"' || chr(10) AS q, '' AS e, NULL AS z, '＠é' AS u`);
  assert.equal(await download(page, "Download CSV"), `\uFEFF'=n,f,q,e,z,u\r\n-5,' =1+1,"a,""b""\n","",,'＠é\r\n`);

  await page.run("SELECT '🙂'; SELECT id, repeat('x', if(id = 0, 70000, 0)) AS long FROM range(25000)");
  await page.shows(".summary", /The first 10,000 rows, long values cut/);
  const lines = (await download(page, "Download all as CSV")).split("\r\n");
  assert.deepEqual([lines.length, lines[1].length, lines.at(-2)], [25_002, 70_002, '24999,""']);
});

test("a write that returns many rows is not run again for a download, nor a query that one follows", async (page, server) => {
  await page.visit("editor");
  await page.run("CREATE TABLE many (id BIGINT); INSERT INTO many SELECT * FROM range(10001) RETURNING id");
  await download(page, "Download what is shown as CSV");
  assert.deepEqual(await server.sql("SELECT count(*) FROM many"), [["10001"]]);
  await page.run("SELECT * FROM many; DELETE FROM many");
  await page.shows(".result-bar .button", ["Download what is shown as CSV"]);
});

test("the chart has a mark for each row with a number", async (page) => {
  await page.visit("editor");
  await page.run("SELECT * FROM VALUES ('a', 1, 10D), ('b', 2, NULL), ('c', 3, -20D), ('d', 4, double('NaN')) AS v(name, n, x)");
  await page.tab("Chart");
  await page.shows(".plot rect", ["a\nx: 10", "c\nx: -20"]);
  const [up, down] = await page.locator(".plot rect").evaluateAll((bars) => bars.map((bar) => bar.height.baseVal.value));
  assert.equal(Math.round(down / up), 2);
  await page.getByLabel("n", { exact: true }).check();
  await page.getByLabel("Kind of chart").selectOption("scatter");
  await eventually(() => page.locator(".plot circle").count(), 6);

  await page.run("SELECT 'only text'");
  await page.tab("Chart");
  await page.shows(".nothing h2", ["Nothing to plot"]);
});
