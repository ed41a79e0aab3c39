import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { consoleTests, openTab, startServer } from "./harness.js";

// It is markup, an end of each kind of quotes, and a part of an address.
const odd = "<img src=x onerror=alert(1)>'\"`\\&#?%";
const name = `\`${odd.replaceAll("`", "``")}\``;
const text = `'${odd.replaceAll("'", "''")}'`;

const test = consoleTests(`
  CREATE SCHEMA ${name};
  CREATE TABLE ${name}.${name} (${name} STRING COMMENT ${text}, n INT) COMMENT ${text} TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
  INSERT INTO ${name}.${name} VALUES (${text}, 1);
  CREATE PIPELINE ${name} TARGET ${name} COMMENT ${text} AS $$
    CREATE MATERIALIZED VIEW copied (CONSTRAINT ${name} EXPECT (true)) AS SELECT ${name} AS c FROM ${name} $$;
  REFRESH PIPELINE ${name};
  CREATE TABLE open (id INT); CREATE TABLE closed (id INT); INSERT INTO closed SELECT * FROM open;
  CREATE USER ann PASSWORD 'hers'; GRANT SELECT ON open TO ann`, "his");

async function logIn(page, user, password) {
  await page.getByLabel("User").fill(user);
  await page.getByLabel("Password").fill(password);
  await page.press("Log in");
}

test("names and values are text on every page", async (page) => {
  const sees = async (selector) => {
    await page.locator(selector, { hasText: odd }).first().waitFor({ state: "attached" });
    assert.equal(await page.locator("main img, .error-box").count(), 0);
  };
  await page.visit("tables");
  await logIn(page, "admin", "his");
  await page.getByRole("link", { name: odd }).click();
  await sees("h1");
  await sees("td.name");
  await page.tab("History");
  await sees(".grid td");
  await page.tab("Details");
  await page.shows(".sql", /CREATE TABLE deltasql.`<img src=x/);
  await page.press("Query");
  await page.press("Run");
  await sees(".grid th");
  await page.tab("Chart");
  await sees(".plot title");
  await page.getByRole("link", { name: "Profile" }).click();
  await page.locator(".operator").first().waitFor();
  await page.visit("queries");
  await page.getByLabel("Filter").fill(odd);
  await page.shows(".nothing h2", ["No statement matches"]);
  await page.visit("pipelines");
  await page.locator(".dataset", { hasText: "copied" }).click();
  await sees(".panel td");
  await sees("h1");
  await page.locator(".panel").getByRole("link", { name: "Lineage" }).click();
  await page.press("c");
  await sees(".chip.origin");
});

test("a user sees what their grants allow, until their password changes", async (page, server) => {
  await page.visit("tables");
  await logIn(page, "ann", "his");
  await page.shows(".problem", ["The user name or the password is wrong."]);
  await logIn(page, "ann", "hers");
  await page.shows(".tree a", ["open"]);
  for (const [address, title] of [["queries", "No statements yet"], ["pipelines", "There are no pipelines yet"], ["lineage", "There is no lineage yet"]]) {
    await page.visit(address);
    await page.shows(".nothing h2", [title]);
  }
  await page.visit("tables?catalog=deltasql&schema=default&table=closed");
  await page.shows(".error-box", /42501/);
  await page.visit("editor");
  await page.run("INSERT INTO open VALUES (1)");
  await page.shows(".error-box", /42501/);

  await server.sql("ALTER USER ann PASSWORD 'new'");
  await page.press("Run");
  await logIn(page, "ann", "new");
  await page.press("Log out");
  await page.getByLabel("Password").waitFor();
  assert.equal(await page.evaluate(() => localStorage.length + sessionStorage.length), 0);
});

test("another site can neither log in nor frame the console", async (own) => {
  const server = await startServer();
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(`<iframe src="${server.url}"></iframe>`));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await openTab(own.context().browser(), server);
  try {
    await page.goto(`http://127.0.0.1:${site.address().port}`);
    assert.equal(await page.frames()[1].locator(".top").count(), 0);
    assert.match(page.faults.join(), /frame-ancestors/);
    const logIn = (options) => page.evaluate(([url, more]) =>
      fetch(`${url}/api/login`, { method: "POST", body: "{}", ...more }).then((response) => response.text(), () => "refused"), [server.url, options]);
    assert.equal(await logIn({ headers: { "Content-Type": "application/json" } }), "refused");
    assert.equal(await logIn({ mode: "no-cors" }), "refused");
  } finally {
    await page.context().close();
    site.close();
    await server.stop();
  }
});
