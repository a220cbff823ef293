// For the benchmark: prints the milliseconds from the start of a page load to its first row, as the median of three loads.
import { openBrowser } from "./harness.js";

const [path, row] = process.argv.slice(2);
const endings = [];
const { page } = await openBrowser({ after: (end) => endings.push(end) }, { url: process.env.ROUSE_URL });
try {
  await page.goto("/");
  await page.getByLabel("Token", { exact: true }).fill(process.env.ROUSE_TOKEN);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("navigation").first().waitFor();
  const times = [];
  for (let i = 0; i < 3; i++) {
    await page.goto(path, { waitUntil: "commit" });
    times.push(await (await page.waitForFunction((row) => document.querySelector(row) && performance.now(), row)).jsonValue());
  }
  console.log(Math.round(times.sort((a, b) => a - b)[1]));
} finally {
  await Promise.all(endings.map((end) => end()));
}
