/** Saves a picture of every page, empty and full, light, dark and on a phone, into the folder that it is given. */
import { systemClock } from "../../../sdk/clock.ts";
import { CAPACITY } from "../../server/scene.ts";
import { startTestServer } from "../../support/server.ts";
import { signIn, startBrowser } from "./browser.ts";
import { CONFIG, fillPool } from "./busy_pool.ts";

const [folder] = Deno.args;
if (!folder) throw new Error("Cannot save the pictures: name a folder");

/** The pool's work is spread over the last 25 minutes, and sampled at once, so that the chart has a past. */
const STEP_MS = 150_000;
const SAMPLE_INTERVAL_MS = 5000;
let behindMs = 10 * STEP_MS;
const clock = {
  ...systemClock,
  wallMs: () => Date.now() - behindMs,
  timer: (ms, callback) => systemClock.timer(ms === SAMPLE_INTERVAL_MS ? 10 : ms, callback),
};

await using server = await startTestServer({ config: CONFIG, clock });
await using browser = await startBrowser();
const page = await browser.open(server.url);
page.on("dialog", (dialog) => dialog.accept());

async function save(look, pages) {
  for (const [name, path] of Object.entries(pages)) {
    await page.goto(`${server.url}/#/${path}`);
    await page.waitForTimeout(1000);
    await page.screenshot({ path: `${folder}/${look}-${name}.png`, fullPage: true });
  }
}

const lists = { queues: "queues", leaf: "queues/training", applications: "applications", nodes: "nodes" };
await save("empty", { "sign-in": "" });
await signIn(page, server.adminToken);
await save("empty", { ...lists, config: "config" });

const pool = await fillPool(server, () => systemClock.sleep(100).then(() => behindMs -= STEP_MS));
const pages = {
  ...lists,
  running: `applications/${pool.training.id}`,
  waiting: `applications/${pool.waiting.id}`,
  failed: `applications/${pool.failed.id}`,
  node: "nodes/ash",
  plan: `config?set=${JSON.stringify({ [`${CAPACITY}.root.test.maximum-capacity`]: "40" })}`,
};
await save("light", pages);
await page.emulateMedia({ colorScheme: "dark" });
await save("dark", pages);
await page.setViewportSize({ width: 375, height: 700 });
await save("phone", pages);
