// Saves a picture of each page, empty and full, into a directory. docs/testing.md has the command.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser, openTab, startServer } from "./harness.js";

const [directory, colorScheme = "light"] = process.argv.slice(2);
mkdirSync(directory, { recursive: true });

const data = `
CREATE SCHEMA sales;
CREATE TABLE sales.customers COMMENT 'One row for each account' AS
  SELECT id AS customer_id, 'Customer ' || id AS name, element_at(array('Lisbon', 'Oslo', 'Kyoto', 'Quito', 'Accra', 'Perth'), int(id % 6) + 1) AS city
  FROM range(5000);
CREATE TABLE sales.orders (order_id BIGINT, customer_id BIGINT COMMENT 'Who bought', month DATE, amount DECIMAL(10, 2), tags ARRAY<STRING>)
  PARTITIONED BY (month) COMMENT 'Every order since the shop opened';
INSERT INTO sales.orders SELECT id, pmod(hash(id), 5000), add_months(DATE '2025-01-01', int(sqrt(id / 2800))), pmod(hash(id, 1), 20000) / 100, array('web') FROM range(400000);
INSERT INTO sales.orders VALUES (400000, 7, DATE '2025-12-01', 19.90, array('gift', 'store'));
UPDATE sales.orders SET amount = amount * 0.9 WHERE month = DATE '2025-02-01' AND amount > 150;
MERGE INTO sales.orders o USING (SELECT id + 399990 AS id FROM range(25)) s ON o.order_id = s.id
  WHEN MATCHED THEN UPDATE SET amount = 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1, DATE '2025-12-01', 5, NULL);
DELETE FROM sales.orders WHERE month = DATE '2025-03-01' AND amount < 1;
CREATE VIEW sales.large_orders AS SELECT * FROM sales.orders WHERE amount > 190;
CREATE PIPELINE shop TARGET shop COMMENT 'From exported files to revenue by city' FROM 'examples/shop';
REFRESH PIPELINE shop;`;

const report = `-- Revenue by month
SELECT o.month, count(*) AS orders, sum(o.amount) AS revenue
FROM sales.orders o JOIN sales.customers c USING (customer_id)
WHERE c.city <> 'Oslo'
GROUP BY ALL ORDER BY month;`;

const [browser, server, secured] = await Promise.all([launchBrowser(), startServer(), startServer("correct horse")]);
try {
  let page = await openTab(browser, server, { colorScheme });
  const shoot = async (name, ready) => {
    await page.locator(ready).first().waitFor();
    await page.mouse.move(0, 0);
    await page.waitForTimeout(400);
    await page.screenshot({ path: join(directory, `${name}.png`) });
  };
  for (const name of ["editor", "tables", "queries", "pipelines", "lineage"]) {
    await page.visit(name);
    await shoot(`${name}-empty`, `main.${name} .nothing`);
  }

  await server.sql(data);
  await page.visit("editor");
  await page.run(report.replace("c.city", "c.citty"));
  await shoot("editor-error", "mark");
  await page.run("BEGIN; SELECT 1; SELECT * FROM sales.orders");
  await shoot("editor-script", ".grid");
  await page.run("ROLLBACK");
  await page.run(report);
  await shoot("editor", ".grid");
  await page.tab("Chart");
  await shoot("editor-chart", ".plot");
  await page.getByRole("link", { name: "Profile" }).click();
  await shoot("query", ".operator");

  await page.visit("tables?catalog=deltasql&schema=sales&table=orders");
  await shoot("table-columns", ".list");
  for (const [tab, ready] of [["History", ".grid"], ["Files", ".plot"], ["Details", ".sql"]]) {
    await page.tab(tab);
    await shoot(`table-${tab.toLowerCase()}`, ready);
  }

  await page.visit("pipelines?name=shop");
  await shoot("pipeline", ".dataset");
  await page.locator(".dataset", { hasText: "orders_silver" }).click();
  await shoot("pipeline-dataset", ".panel .list");
  await server.sql("CREATE PIPELINE broken TARGET scratch AS $$ CREATE MATERIALIZED VIEW a AS SELECT nope FROM range(1) $$");
  await page.visit("pipelines?name=broken");
  await page.getByText("Never run").waitFor();
  await page.press("Validate");
  await shoot("pipeline-invalid", ".dataset.bad");

  await page.visit("lineage?catalog=deltasql&schema=shop&table=revenue_gold");
  await page.press("revenue");
  await shoot("lineage", ".chip");

  const endless = server.sql("SELECT count(*) FROM range(1000000000000) WHERE hash(id) = 1").catch(() => {});
  await page.visit("queries");
  await shoot("queries", ".badge.busy");
  await page.press("Cancel");
  await endless;
  await page.tab("By digest");
  await shoot("queries-digests", "text=Longest");
  if (page.faults.length) throw new Error(page.faults.join("\n"));

  page = await openTab(browser, secured, { colorScheme });
  await page.visit("editor");
  await shoot("login", ".login");
} finally {
  await Promise.all([browser.close(), server.stop(), secured.stop()]);
}
