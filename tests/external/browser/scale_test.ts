import assert from "node:assert/strict";
import { CAPACITY, joinNode, LAUNCH } from "../../server/scene.ts";
import { startTestServer } from "../../support/server.ts";
import { button, card, link, shows, signIn, startBrowser } from "./browser.ts";

const QUEUES = 1000;
const APPLICATIONS = 10_000;
const MOST_ELEMENTS = 4000;

/** All under the root, which leaves nothing to fold away. */
const names = Array.from({ length: QUEUES }, (_, at) => `q${at}`);
const config = {
  [`${CAPACITY}.root.queues`]: [...names, "default"].join(),
  [`${CAPACITY}.root.default.capacity`]: "1w",
  [`${CAPACITY}.maximum-applications`]: "100000",
  "yarn.nm.liveness-monitor.expiry-interval-ms": "3600000",
  ...Object.fromEntries(names.map((name) => [`${CAPACITY}.root.${name}.capacity`, "1w"])),
};

Deno.test("with 1,000 queues and 10,000 applications a page stays small, and finds any of them", async () => {
  await using server = await startTestServer({ config });
  await joinNode(server, "large", { memoryMb: 2000 * 1024, vcores: 2000 });
  await server.store.write((engine) => {
    for (let at = 0; at < APPLICATIONS; at++) {
      const asks = [{ memoryMb: 1024, launch: LAUNCH }];
      engine.applications.submit({ name: `job-${at}`, user: `user-${at % 50}`, queue: names[at % QUEUES], asks });
    }
  });
  await using browser = await startBrowser();
  const page = await signIn(await browser.open(`${server.url}/#/nodes`), server.adminToken);
  const section = (name) => link(page.getByRole("navigation", { name: "Sections" }), name).click();

  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    1000 * (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;

  /** Times are printed for people: on a shared machine they prove nothing. */
  async function measure(what, act, result) {
    const busyBeforeMs = await busyMs();
    const startedMs = performance.now();
    await act();
    await result.waitFor();
    const elapsedMs = Math.round(performance.now() - startedMs);
    const elements = await page.evaluate(() => document.querySelectorAll("*").length);
    const cpuMs = Math.round(await busyMs() - busyBeforeMs);
    console.log(`${what}: ${elapsedMs} ms, ${cpuMs} ms of the page's CPU, ${elements} elements`);
    assert.ok(elements < MOST_ELEMENTS, what);
  }
  const text = (words) => page.getByText(words, { exact: true });

  await measure("open the tree", () => section("Queues"), text("q0").first());
  await shows(card(page, "Use over time"), "994 more");
  await measure(
    "find a queue",
    () => page.getByLabel("Find a queue").fill("q987"),
    page.locator("a[title='root.q987']"),
  );
  await measure("open it", () => page.locator("a[title='root.q987']").click(), text("job-9987"));
  await measure("list the applications", () => section("Applications"), text("job-9999"));
  await measure("turn the page", () => text("Next page").click(), text("job-9949"));
  await measure("search", () => page.getByLabel("Name or id").fill("job-7777"), text("job-7777"));
  await measure("open a waiting one", () => text("job-7777").click(), text("Why it waits"));
  await measure("open the editor", () => section("Configuration"), page.locator("textarea"));
  await page.locator("textarea").focus();
  await page.keyboard.press("Control+End");
  await measure("type in it", () => page.keyboard.type("<!-- a -->"), page.locator("button.primary:enabled"));
  assert.ok(await button(page, "Discard").isEnabled());
});
