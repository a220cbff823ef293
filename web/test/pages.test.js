import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openBrowser, seriousFindings, startRouse } from "./harness.js";
import { setScene } from "./scene.js";

const screenshots = process.env.ROUSE_SCREENSHOTS;
const sizes = { wide: { width: 1360, height: 860 }, phone: { width: 390, height: 844 } };
// Two looks cover both themes and both widths; pictures are taken of all four.
const checked = ["wide-light", "phone-dark"];

test("every view can be opened by its URL, fits the window and is accessible", { timeout: 600_000 }, async (t) => {
  const rouse = await startRouse(t);
  const paths = await setScene(t, rouse);
  const { page, faults } = await openBrowser(t, rouse);
  await page.goto(rouse.link);
  await page.waitForURL("/");

  for (const path of paths) {
    await page.goto(path, { waitUntil: "networkidle" });
    await page.getByRole("heading", { level: 1 }).waitFor();
    await page.waitForFunction(() => !document.querySelector(".skeleton"));
    for (const [size, viewport] of Object.entries(sizes)) {
      for (const colorScheme of ["light", "dark"]) {
        const look = `${size}-${colorScheme}`;
        if (!screenshots && !checked.includes(look)) continue;
        await page.setViewportSize(viewport);
        await page.emulateMedia({ colorScheme });
        await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
        if (screenshots) await page.screenshot({ path: join(screenshots, `${look}${path.replaceAll("/", "-")}.png`) });
        if (!checked.includes(look)) continue;
        faults.push(...(await seriousFindings(page)));
        const overflows = await page
          .locator("html, main, .scroll, .card")
          .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName));
        faults.push(...overflows.map((box) => `${path} ${look}: ${box} is too wide`));
      }
    }
  }
  assert.deepEqual(faults, []);
});

test("the first load is under 250 KB", async (t) => {
  const rouse = await startRouse(t);
  const { page } = await openBrowser(t, rouse);
  await page.request.post("/auth", { data: { token: rouse.token } });
  await page.goto("/", { waitUntil: "networkidle" });
  await page.getByText("Wake your first agent").waitFor();
  const bytes = await page.evaluate(() => performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0));
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes > 50_000 && bytes < 250_000, `${bytes} bytes`);
});

test("many agents come a page at a time, and the palette finds any of them", async (t) => {
  const rouse = await startRouse(t);
  const names = Array.from({ length: 130 }, (_, i) => (i === 129 ? "Zebra" : `Clerk ${i + 1}`));
  await rouse.api(`mutation { ${names.map((name, i) => `a${i}: create_blank_agent(input: {name: "${name}"}) { id }`).join(" ")} }`);
  const { page, faults } = await openBrowser(t, rouse);
  await page.request.post("/auth", { data: { token: rouse.token } });
  await page.goto("/agents");
  await page.getByText("Agents 1 to 100 of 130").waitFor();
  await page.getByRole("button", { name: "Next" }).click();
  await page.getByRole("main").getByRole("link", { name: "Zebra" }).waitFor();
  assert.equal(await page.locator("main .rows > li").count(), 30);

  await page.goto("/triggers");
  await page.getByText("Agents 1 to 25 of 130").waitFor();
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("zebr");
  await page.getByRole("option", { name: "Zebra" }).click();
  await page.waitForURL("/agents/130");
  assert.deepEqual(faults, []);
});
