import assert from "node:assert/strict";
import { CAPACITY } from "../../server/scene.ts";
import { startPool } from "../../../harness/pool.ts";
import { button, card, link, shows, startBrowser } from "./browser.ts";

const NAME = `<img src=x onerror="document.title='run'">`;
const MAXIMUM = `${CAPACITY}.root.small.maximum-capacity`;
const config = {
  [`${CAPACITY}.root.queues`]: "small,default",
  [`${CAPACITY}.root.small.capacity`]: 25,
  [`${CAPACITY}.root.small.user-limit-factor`]: 4,
  [MAXIMUM]: 25,
  [`${CAPACITY}.root.default.capacity`]: 75,
};

Deno.test("an operator finds why a real job waits, applies the remedy and watches it to its end", async (t) => {
  await using pool = await startPool({ config });
  await using browser = await startBrowser();
  const [signInLink] = /http:\S+#code=\S+/.exec((await pool.heddle("dashboard")).stdout);
  const page = await browser.open(signInLink);
  const heading = page.locator(".heading");
  const gate = `${pool.folder}/gate`;
  const submit = (name, script) =>
    pool.client.submit({ name, queue: "small", asks: [{ memoryMb: 1024, launch: { command: ["sh", "-c", script] } }] });

  await t.step("a link signs in, and its code leaves the address", async () => {
    await button(page, "Sign out").waitFor();
    assert.equal(page.url(), `${pool.url}/#/queues`);
  });

  await t.step("an open queue shows new work without a reload", async () => {
    await link(card(page, "Queue tree"), "small").click();
    await shows(card(page, "Newest active applications"), "None runs or waits here");
    await submit("holder", "sleep 600");
    await submit(NAME, `echo '<b>begun</b>'; until [ -e '${gate}' ]; do sleep 0.1; done; echo 结束`);
    await page.getByRole("img", { name: "25% used, 25% guaranteed, 25% at most" }).waitFor();
    await shows(card(page, "Users"), "1 GiB, 1 vcore");
  });

  await t.step("the job says why it waits and who holds the room", async () => {
    await link(page, NAME).click();
    await shows(heading, "Waiting");
    await shows(card(page, "Why it waits"), MAXIMUM);
    await link(card(page, "Why it waits"), "holder").waitFor();
  });

  await t.step("its remedy is planned and applied in another tab", async () => {
    const editor = await page.context().newPage();
    await editor.goto(`${pool.url}/${await link(page, "Try this change").getAttribute("href")}`);
    await shows(card(editor, "Plan").getByRole("row").filter({ hasText: NAME }), "Start 1 container");
    await editor.getByLabel("Note for the history").fill("More room");
    await button(editor, "Apply").click();
    await shows(editor.getByRole("status"), "Version 2 is in force");
    await shows(card(editor, "History"), "More room");
    await editor.close();
  });

  await t.step("it runs, streams its log and succeeds", async () => {
    await shows(heading, "Running");
    await shows(page.getByRole("log"), "<b>begun</b>");
    assert.equal(await card(page, "Why it waits").count(), 0);
    await Deno.writeTextFile(gate, "");
    await shows(heading, "Succeeded");
    await shows(page.getByRole("log"), "结束");
    await shows(card(page, "Containers"), "Succeeded");
  });

  await t.step("its name and output stayed text", async () => {
    assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), NAME);
    assert.equal(await page.title(), `${NAME} · Heddle`);
    assert.equal(await page.locator("img, .log b").count(), 0);
  });

  await t.step("the page rides out a restart of the server", async () => {
    await link(page.getByRole("navigation", { name: "Sections" }), "Applications").click();
    await link(page, "holder").waitFor();
    await pool.server.kill();
    await shows(page.getByRole("status"), "Reconnecting");
    await link(page, "holder").waitFor();
    await pool.startServer();
    await submit("after the restart", "true");
    await link(page, "after the restart").waitFor();
    await shows(page.getByRole("status"), "Live");
  });
});
