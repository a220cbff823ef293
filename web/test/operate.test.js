import assert from "node:assert/strict";
import { test } from "node:test";
import { drive, openBrowser, startRouse } from "./harness.js";
import { setScene } from "./scene.js";

test("looking after a server that is in use", { timeout: 600_000 }, async (t) => {
  const rouse = await startRouse(t);
  await setScene(t, rouse);
  const { page, faults } = await openBrowser(t, rouse);
  const { click, follow, field, see, card, step } = drive(t, page, faults);
  const dialog = page.getByRole("dialog");
  const confirm = async (name) => {
    await dialog.getByRole("button", { name, exact: true }).click();
    await dialog.waitFor({ state: "detached" });
  };
  const save = async (name) => {
    await click(name);
    await page.waitForURL(/\/triggers$/);
  };
  await page.goto(rouse.link);

  await step("deny a call and release held work", async () => {
    await click("Deny");
    await confirm("Deny");
    await click("Release");
    await see("2 runs would use about", dialog);
    await confirm("Release");
    await see("Released 2 runs");
    assert.deepEqual(await rouse.api("{ approvals { id } }"), []);
  });

  await step("set a limit, with the server's error beside its field", async () => {
    await page.goto("/agents/2/limits");
    await field("Runs at once").fill("0");
    await click("Save limits");
    await see(/^must be from 1 to/);
    await field("Runs at once").fill("2");
    await click("Save limits");
    await see(/^Saved$/);
    assert.deepEqual(await rouse.api("{ custom_agents(ids: [2]) { max_concurrent_runs } }"), [{ max_concurrent_runs: 2 }]);
  });

  await step("add a one-time trigger, a board trigger and a Slack route, and edit that", async () => {
    await page.goto("/agents/2/triggers/new?type=once-ref");
    await field("When").fill("2099-01-31T09:00");
    await save("Add trigger");
    await click("Add trigger");
    await follow("When a status changes");
    await field("Board id").fill("9007199254740993");
    await save("Add trigger");
    await see("board_id=9007199254740993");
    await click("Add trigger");
    await follow("When mentioned in Slack");
    await save("Add trigger");
    await follow("When mentioned in Slack");
    await field("Channel").fill("#ops");
    await save("Save");
    await see("at #ops");
    assert.equal((await rouse.api("{ agent_active_triggers(agent_id: 2) { next_fire_at } }"))[1].next_fire_at, "2099-01-31T08:00:00Z");
  });

  await step("give a schedule a reply target, pause it and delete it", async () => {
    await follow("On a schedule");
    await click("Change");
    await field("URL").fill("http://127.0.0.1:1/replies");
    await click("Save");
    await see("whsec_", dialog);
    await confirm("Done");
    await see("Answers are posted to http://127.0.0.1:1/replies");
    await click("Pause");
    await see("Paused", card("On a schedule"));
    await click("Delete this trigger");
    await confirm("Delete");
    await page.getByRole("link", { name: "On a schedule" }).waitFor({ state: "detached" });
    assert.equal((await rouse.api("{ agent_active_triggers(agent_id: 2) { node_id } }")).length, 3);
  });

  await step("rotate a secret", async () => {
    await page.goto("/connectors/1");
    await click("Rotate secret");
    await confirm("Rotate");
    const secret = await page.getByRole("group", { name: "Secret" }).locator("pre").innerText();
    assert.ok((await rouse.post("/hooks/1", "{}", { "X-Gitlab-Token": secret })).event_id);
  });

  await step("test a provider, and pause the server", async () => {
    await click("Settings", "link");
    await page.getByRole("button", { name: "Test connection" }).first().click();
    await see("Connected: gpt-5.2 answered.");
    await click("Server", "link");
    await click("Pause server");
    await confirm("Pause");
    await see("The server is paused.");
    assert.equal(await rouse.api("{ server_paused }"), true);
  });

  await step("delete an agent, and still read its session", async () => {
    await page.goto("/agents/1/plan");
    await click("Delete CI doctor");
    await confirm("Delete");
    await page.goto("/sessions/1");
    await see("The migration is in.");
  });

  assert.deepEqual(faults, []);

  await step("be signed out when the token is revoked", async () => {
    await rouse.api(`mutation { create_token(name: "Next", role: ADMIN) { id } delete_token(id: 1) { success } }`);
    await see("Sign in to Rouse");
  });
});
