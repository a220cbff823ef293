import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeModel, fakeTools } from "./fakes.js";
import { drive, openBrowser, seriousFindings, startRouse } from "./harness.js";

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const largeID = "9007199254740993123";
// It points at loopback under another name, so that a page which did load it would reach nothing else.
const markup = '<img src="http://localhost:1/a.png" onerror="console.error(1)">';

test("from an empty server to a replayed event", { timeout: 600_000 }, async (t) => {
  const rouse = await startRouse(t);
  const { page, faults } = await openBrowser(t, rouse);
  let heard, finish;
  const hold = new Promise((resolve) => (finish = resolve));
  const base = await fakeModel(t, (messages, tools) => {
    heard = JSON.stringify(messages.at(-1).content);
    if (heard.includes("Review"))
      return {
        text: "**First half** ",
        hold,
        rest: `second half ${markup} ![chart](http://localhost:1/b.png) [link](javascript:alert(1))`,
      };
    if (heard.includes("for ever")) return { text: "Counting", hold: new Promise(() => {}) };
    return heard.includes("Deploy") ? { call: [tools[0], { to: "staging" }] } : { text: `Heard: ${heard}` };
  });

  const { click, follow, field, see, card, step } = drive(t, page, faults);
  const audit = async () => faults.push(...(await seriousFindings(page)));
  const say = async (text) => {
    await field("Message").fill(text);
    await click("Send");
  };

  await step("sign in by the link", async () => {
    await page.goto(rouse.link);
    await see("0 of 4 steps done");
    assert.equal(await page.evaluate(() => document.cookie + location.hash), "");
  });

  await step("add a provider, after an error that keeps what was typed", async () => {
    await click("Add provider");
    await field("Model").fill("small");
    await field("Base URL").fill("not a url");
    await click("Add");
    await field("Base URL").and(page.locator("[aria-invalid=true]")).waitFor();
    assert.equal(await field("Model").inputValue(), "small");
    await audit();
    await field("Base URL").fill(base);
    await click("Add");
    await see("1 of 4 steps done");
  });

  await step("create an agent with a command", async () => {
    await click("New agent");
    await field("Name").fill("Scout");
    await click("Create agent");
    await follow("Commands");
    await click("Add command");
    await field("Name").fill("review");
    await field("Prompt").fill("Review {args} closely.");
    await click("Add");
    await see("/review");
  });

  await step("chat with a command and a pasted image, and see the answer stream", async () => {
    await click("Chat", "link");
    await field("Message").fill("/re");
    await page.getByRole("option", { name: "/review" }).waitFor();
    await audit();
    await page.keyboard.press("Enter");
    await page.keyboard.type("this chart");
    await field("Message").evaluate((area, pixel) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([Uint8Array.from(atob(pixel), (c) => c.charCodeAt(0))], "chart.png", { type: "image/png" }));
      area.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, pixel);
    await page.getByAltText("chart.png").waitFor();
    await page.keyboard.press("Enter");
    const log = page.getByRole("log");
    await log.locator("strong", { hasText: "First half" }).waitFor();
    assert.match(heard, /Review this chart closely/);
    assert.ok(heard.includes(pixel));
    finish();
    await see("Completed", log);
    await see(markup, log);
    assert.equal(await log.locator(".markdown :is(img, a)").count(), 0);
    assert.equal(await page.getByAltText("Attachment 1").evaluate((image) => image.decode().then(() => image.naturalWidth)), 1);
  });

  await step("stop a run", async () => {
    await say("Count for ever");
    await see("Counting");
    await click("Stop");
    await page.getByRole("button", { name: "Retry" }).waitFor();
  });

  await step("give it a tool, and approve a call", async () => {
    await page.goto("/settings/tools");
    await click("Add tool server");
    await field("Name").fill("ops");
    await field("URL").fill(await fakeTools(t, { deploy: ["Deploys.", "Shipped to staging"] }));
    await click("Add");
    await page.getByRole("button", { name: "List tools" }).waitFor();
    await page.goto("/agents/1/tools");
    for (const name of ["Allow ops/deploy", "Ask first for ops/deploy"])
      await Promise.all([page.waitForResponse((r) => r.request().postData()?.includes("mutation")), field(name).click()]);
    await click("Chat", "link");
    await say("Deploy it");
    await click("Approve");
    await see('Heard: "Shipped to staging"');
  });

  await step("add a schedule", async () => {
    await page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: "Triggers" }).click();
    await click("Add trigger");
    await follow("On a schedule");
    assert.equal(await field("Time zone").inputValue(), "Europe/Warsaw");
    await field("Cron expression").fill("30 7 * * MON");
    const preview = card("At 07:30 AM, only on Monday");
    await preview.waitFor();
    assert.equal(await preview.getByText(/^Mon, .*07:30:00$/).count(), 5);
    await click("Add trigger");
    await see("This agent is inactive, so its 1 trigger will not wake it");
    await click("Activate");
    await page.getByRole("button", { name: "Deactivate" }).waitFor();
  });

  let post;
  await step("add a connector, and see its first delivery arrive", async () => {
    await click("Connectors", "link");
    await click("New webhook");
    await field("Sender").selectOption("TOKEN");
    await click("Create connector");
    const secret = await page.getByRole("group", { name: "Secret" }).locator("pre").innerText();
    post = (status) =>
      rouse.post("/hooks/1", `{"status": "${status}", "job.id": ${largeID}, "note": ${JSON.stringify(markup)}}`, {
        "X-Webhook-Secret": secret,
      });
    await see("Waiting for the first delivery");
    await post("failed");
    await see("No route", card("Deliveries"));
  });

  await step("build a route by clicking the event's fields", async () => {
    await click("Add route");
    await page.getByRole("dialog").getByRole("link", { name: "Scout" }).click();
    await click('status: "failed"');
    assert.equal(await field("Filter").inputValue(), 'body.status = "failed"');
    await field("Prompt").fill("Look at job");
    await click(`job.id: ${largeID}`);
    await see(`Look at job ${largeID}`, card("Verdict"));
    await see("Would wake the agent");
    await click("Run backtest");
    await see("1 run from 1 event");
    await audit();
    await click("Add trigger");
    await page.waitForURL("/agents/1/triggers");
  });

  await step("find why an event was filtered, mend the route and replay it", async () => {
    await click("Events", "link");
    await see("No route", page.getByRole("listitem"));
    await post("failed");
    const { event_id } = await post("cancelled");
    await see("Filtered", page.getByRole("listitem"));
    await field("Search events").fill("cancelled");
    await page.getByRole("listitem").nth(1).waitFor({ state: "detached" });
    await page.getByRole("listitem").getByRole("link").click();
    await page.waitForURL(`/events/${event_id}`);
    await see('found "cancelled"');
    await see(largeID, card("What arrived"));
    await follow("Edit trigger");
    await field("Filter").fill("status in failed, cancelled");
    await click("Save");
    await page.waitForURL("/agents/1/triggers");
    await page.goto(`/events/${event_id}`);
    await click("Replay");
    await page.getByRole("dialog").getByRole("button", { name: "Replay" }).click();
    await follow("Open session");
    await see(`Heard: "Look at job ${largeID}"`);
  });

  await step("run a query and a subscription in the Playground", async () => {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill("playg");
    await page.keyboard.press("Enter");
    const result = card("Result Window");
    await see("ListTriggers", card("Query Editor"));
    await page.getByRole("button", { name: "Execute query" }).click();
    await see("schedule-ref", result);
    await page.getByRole("button", { name: "WatchEvents" }).click();
    await see("event_added", card("Query Editor"));
    await page.getByRole("button", { name: "Execute query" }).click();
    // Nothing says when a subscription has begun, so events go until one shows.
    const sender = setInterval(() => post("passed").catch(() => {}), 500);
    await see("FILTERED", result).finally(() => clearInterval(sender));
  });

  await step("sign out, and in again with a reader's token", async () => {
    await page.goto("/settings/tokens");
    await click("Add token");
    await field("Name").fill("Viewer");
    await click("Add");
    const token = await page.getByRole("group", { name: "Token" }).locator("pre").innerText();
    await click("Done");
    await click("Sign out");
    await see("Sign in to Rouse");
    await audit();
    await page.goto("/agents");
    await field("Token").fill(token);
    await click("Sign in");
    assert.ok(await page.getByRole("button", { name: "New agent" }).isDisabled());
  });

  assert.deepEqual(faults, []);
});
