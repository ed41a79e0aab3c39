// Starts the server that TEST_DELTASQLD names, and the Chromium that CHROMIUM does.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** Milliseconds. It is long, for a machine that runs other tests too. */
const patience = Number(process.env.PATIENCE ?? 90_000);
const root = fileURLToPath(new URL("../..", import.meta.url));

export function launchBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/** With a password, that is admin's. */
export async function startServer(password = "") {
  const dataDir = mkdtempSync(join(tmpdir(), "deltasql-console-"));
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("DELTASQL_")));
  const child = spawn(process.env.TEST_DELTASQLD, ["--data-dir", dataDir, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--log-level", "error"], {
    cwd: root, env: { ...env, DELTASQL_ADMIN_PASSWORD: password }, stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  let url;
  for await (const line of createInterface({ input: child.stdout })) {
    if ((url = /The console is at (\S+)/.exec(line)?.[1])) break;
  }
  if (!url) throw new Error("the server did not start");

  const post = (route, body, token) =>
    fetch(`${url}/api/${route}`, { method: "POST", headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
  const { token } = await (await post("login", { user: "admin", password })).json();
  return {
    url,
    /** Runs statements as admin on a connection of their own, and returns all their rows. */
    async sql(text) {
      const { connection } = await (await post("connect", {}, token)).json();
      const lines = (await (await post("run", { connection, text }, token)).text()).trim().split("\n").map((line) => JSON.parse(line));
      await post("disconnect", { connection }, token);
      const failure = lines.find((line) => line.error);
      if (failure) throw new Error(`[${failure.error.class}] ${failure.error.message}`);
      return lines.filter(Array.isArray);
    },
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

/** Opens a tab. Its faults are script errors, breaches of the content policy, and requests to anywhere else. */
export async function openTab(browser, server, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 760 }, timezoneId: "UTC", ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(patience);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load resource") && faults.push(message.text()));
  page.on("request", (request) => request.url().includes(server.url) || faults.push(`a request to ${request.url()}`));
  return Object.assign(page, {
    faults,
    visit: (address) => page.goto(`${server.url}/#/${address}`),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    tab: (name) => page.getByRole("tab", { name, exact: true }).click(),
    /** Waits for the texts of the elements that a selector finds. */
    shows: (selector, wanted) => eventually(() => page.locator(selector).allTextContents(), wanted),
    /** Runs text in the editor, and waits for its end. */
    async run(text) {
      await page.getByLabel("SQL").fill(text);
      await page.press("Run");
      await page.locator(".bar .primary:enabled").waitFor();
    },
  });
}

/**
 * Gives a file of tests one browser and one server, and returns test with a fresh tab for each.
 * The server is the test's second argument.
 */
export function consoleTests(setUp = "", password = "") {
  let browser, server;
  before(async () => {
    [browser, server] = await Promise.all([launchBrowser(), startServer(password)]);
    await server.sql(setUp);
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));
  return (name, body) =>
    test(name, async () => {
      const page = await openTab(browser, server);
      try {
        await body(page, server);
        assert.deepEqual(page.faults, []);
      } finally {
        await page.context().close();
      }
    });
}

/** Waits until read gives what is wanted, a value or a pattern. */
export async function eventually(read, wanted) {
  for (const end = Date.now() + patience; ; await sleep(25)) {
    try {
      const got = await read();
      return wanted instanceof RegExp ? assert.match(String(got), wanted) : assert.deepEqual(got, wanted);
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}
