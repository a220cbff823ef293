// Times the lists on a server with 100,000 sessions. It is a benchmark, and no part of `npm test`.
import { test } from "node:test";
import { openBrowser, startRouse } from "./harness.js";

const routes = 20;
const events = 100_000 / routes;

test("lists with 100,000 sessions", async (t) => {
  const rouse = await startRouse(t);
  const { secret } = await rouse.api(`mutation {
    create_connector(input: {name: "Door", kind: WEBHOOK}) { secret }
    create_provider(input: {name: "Dry", kind: DRY_RUN}) { id }
    create_blank_agent { id }
    configure_agent(id: 1, input: {provider_id: 1}) { id }
    activate_agent(id: 1) { success }
  }`);
  for (let i = 0; i < routes; i++) await rouse.api("mutation { create_route(input: {connector_id: 1, agent_id: 1}) { node_id } }");
  let sent = 0;
  await Promise.all(
    Array.from({ length: 32 }, async () => {
      while (sent < events) await rouse.post("/hooks/1", `{"n": ${sent++}}`, { "X-Webhook-Secret": secret });
    }),
  );
  t.diagnostic(`${(await rouse.api("{ sessions { total } }")).total} sessions`);

  const { page } = await openBrowser(t, rouse);
  await page.goto(rouse.link);
  await page.waitForURL("/");
  for (const [path, row] of [
    ["/", ".rows .avatar"],
    ["/agents/1", ".sessions li"],
    ["/agents/1?cursor=1000", ".sessions li"],
    ["/events", ".events li"],
  ]) {
    const times = [];
    for (let i = 0; i < 5; i++) {
      await page.goto(path, { waitUntil: "commit" });
      times.push(await (await page.waitForFunction((row) => document.querySelector(row) && performance.now(), row)).jsonValue());
    }
    t.diagnostic(`${path}: first row after ${Math.round(times.sort((a, b) => a - b)[2])} ms, the median of five loads`);
  }
});
