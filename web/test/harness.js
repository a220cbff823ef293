import axe from "axe-core";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const binary = join(import.meta.dirname, "../../bin/rouse");

/** Starts the binary on an empty database. It stops with the test. */
export async function startRouse(t) {
  const data = mkdtempSync(join(tmpdir(), "rouse-web-"));
  const server = spawn(binary, ["serve", "--addr", "127.0.0.1:0", "--data", data, "--shutdown-timeout", "0s"], { env: {} });
  const exit = once(server, "exit");
  t.after(async () => {
    server.kill();
    await exit;
    rmSync(data, { recursive: true });
  });
  const log = [];
  const logLines = createInterface(server.stderr).on("line", (line) => log.push(line));
  let token, link;
  for await (const line of createInterface(server.stdout)) {
    token ??= /^Admin token: (\S+)/.exec(line)?.[1];
    if ((link = /http\S+\/sign-in#\S+/.exec(line)?.[0])) break;
  }
  assert.ok(link, `the server printed no link: ${log.join("\n")}`);
  const url = new URL(link).origin;
  const post = async (path, body, headers) =>
    (await fetch(url + path, { method: "POST", headers: { "Content-Type": "application/json", ...headers }, body })).json();
  return {
    url,
    link,
    token,
    post,
    /** Runs an operation that must succeed, and gives the value of its first field. */
    async api(query, variables) {
      const { data, errors } = await post("/graphql", JSON.stringify({ query, variables }), { Authorization: token });
      assert.equal(errors, undefined, `${query}: ${JSON.stringify(errors)}`);
      return Object.values(data)[0];
    },
    /** Waits until `count` lines of the log match. */
    async logged(pattern, count = 1) {
      while (log.filter((line) => pattern.test(line)).length < count) await once(logLines, "line");
    },
  };
}

/** Opens a page. `faults` collects its console errors and its requests to other hosts. */
export async function openBrowser(t, rouse, options) {
  const executablePath = process.env.PATH.split(delimiter)
    .map((dir) => join(dir, "chromium"))
    .find(existsSync);
  assert.ok(executablePath, "these tests need chromium on PATH");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  t.after(() => browser.close());
  const page = await browser.newPage({
    baseURL: rouse.url,
    locale: "en-GB",
    timezoneId: "Europe/Warsaw",
    reducedMotion: "reduce",
    viewport: { width: 1360, height: 860 },
    ...options,
  });
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on(
    "request",
    (request) => [rouse.url, "null"].includes(new URL(request.url()).origin) || faults.push(`a request to ${request.url()}`),
  );
  return { page, faults };
}

/** Gives axe's serious findings on the page as it stands. */
export async function seriousFindings(page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(); 0`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${page.url()} ${id} at ${node.target}: ${node.failureSummary}`));
}

/** What a person does on a page. Where several controls share a name, the last is meant: that of an open dialog. */
export const drive = (t, page, faults) => ({
  click: (name, role = "button") => page.getByRole(role, { name, exact: true }).last().click(),
  follow: (name) => page.getByRole("link", { name }).last().click(),
  field: (label) => page.getByLabel(label, { exact: true }).last(),
  see: (text, within = page) => within.getByText(text).first().waitFor(),
  card: (name) => page.getByRole("region", { name }),
  /** Each step builds on the last, so the first failure ends the test, with what the page then held. */
  async step(name, act) {
    await act().catch(async (cause) => {
      throw new Error(`${name}: ${cause.message}\n${faults.join("\n")}\n${await page.locator("body").ariaSnapshot()}`, { cause });
    });
    t.diagnostic(name);
  },
});
