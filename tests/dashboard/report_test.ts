import assert from "node:assert/strict";
import { percentile, resampled } from "../../cli/report/measures.ts";
import { propertiesToXml } from "../../protocol/config_xml.ts";
import { Pool } from "../../harness/pool.ts";

const ROOT = "yarn.scheduler.capacity.root";
const NASTY = `<img src=x onerror="alert(1)">`;
const ELASTIC = {
  [`${ROOT}.queues`]: "a,b",
  [`${ROOT}.a.capacity`]: "50",
  [`${ROOT}.b.capacity`]: "50",
  [`${ROOT}.a.user-limit-factor`]: "2",
};
/** Beside its master, 7 tasks fit in half of the pool, and all 14 in the whole. */
const SCENARIO = {
  config: { ...ELASTIC, [`${ROOT}.a.maximum-capacity`]: "50" },
  nodes: [{ count: 2, memoryMb: 8192, vcores: 8 }],
  apps: [{ name: NASTY, queue: "a", asks: [{ count: 14, seconds: 40 }] }, { name: "lost", queue: "nowhere" }],
  observe: [100],
};
const FILES = { "scenario.json": JSON.stringify(SCENARIO), "elastic.xml": propertiesToXml(ELASTIC), "bad.xml": "<a" };

function folderWithFiles() {
  const pool = new Pool();
  for (const [name, text] of Object.entries(FILES)) Deno.writeTextFileSync(`${pool.folder}/${name}`, text);
  return pool;
}

const read = (pool, name) => Deno.readTextFile(`${pool.folder}/${name}`);
const textOf = (html) => html.replace(/<style>.*<\/style>/s, "").replace(/<[^>]*>/g, " ").replace(/\s+/g, " ");

Deno.test("a step holds the mean of what was in force during it", () => {
  const samples = [{ at: 1, amount: 4 }, { at: 3, amount: 0 }];
  assert.deepEqual(resampled(samples, ({ amount }) => amount, 4), [0, 4, 4, 0]);
  const long = resampled(samples, ({ amount }) => amount, 1200);
  assert.deepEqual([long.length, ...long.slice(0, 3)], [600, 2, 2, 0]);
});

Deno.test("a percentile is only a lower bound where an unfinished wait could raise it", () => {
  const met = (seconds) => ({ seconds, unmet: false });
  const unmet = (seconds) => ({ seconds, unmet: true });
  assert.deepEqual(percentile([met(1), met(5), unmet(9)], 0.5), met(5));
  assert.deepEqual(percentile([unmet(1), met(5), met(9)], 0.5), unmet(5));
  assert.deepEqual(percentile([unmet(1), met(5), met(9)], 1), unmet(9));
  assert.equal(percentile([], 0.5), undefined);
});

Deno.test("a report compares two configurations, keeps names as text and loads nothing", async () => {
  await using pool = folderWithFiles();
  const flags = ["--json", "--html", "report.html", "--compare", "elastic.xml"];
  const { code, stdout } = await pool.heddle("simulate", "scenario.json", ...flags);
  assert.equal(code, 0);
  assert.deepEqual(stdout.trim().split("\n").map((line) => JSON.parse(line).compare), [undefined, ["elastic.xml"]]);

  const html = await read(pool, "report.html");
  assert.doesNotMatch(html, /<img|<script|<link|url\(|https?:/);
  const text = textOf(html);
  assert.ok(text.includes(`${ROOT}.a.maximum-capacity 50 not set`), "the second configuration replaces the first");
  assert.ok(text.includes("&lt;img src=x onerror=&quot;alert(1)&quot;&gt; a 0s 41s → 1s"), text);
  assert.match(text, /Refused .* lost its own configuration Cannot submit/);
});

Deno.test("configurations with different queues, or none in use, are compared too", async () => {
  await using pool = folderWithFiles();
  for (const queues of ["c,a", "c,d"]) {
    const halves = queues.split(",").map((name) => [`${ROOT}.${name}.capacity`, "50"]);
    const xml = propertiesToXml({ [`${ROOT}.queues`]: queues, ...Object.fromEntries(halves) });
    await Deno.writeTextFile(`${pool.folder}/other.xml`, xml);
    const { code, stderr } = await pool.heddle(
      "simulate",
      "scenario.json",
      "--html",
      "r.html",
      "--compare",
      "other.xml",
    );
    assert.equal(code, 0, stderr);
    const html = await read(pool, "r.html");
    assert.doesNotMatch(html, /NaN|undefined/);
    assert.match(textOf(html), / c 0 MiB /);
  }
});

Deno.test("a broken second configuration, or a report named like an input, writes nothing", async () => {
  await using pool = folderWithFiles();
  const broken = await pool.heddle("simulate", "scenario.json", "--html", "report.html", "--compare", "bad.xml");
  assert.equal(broken.code, 1);
  assert.match(broken.stderr, /Cannot compare with bad\.xml: bad\.xml:1:/);
  await assert.rejects(read(pool, "report.html"), Deno.errors.NotFound);

  assert.equal((await pool.heddle("simulate", "scenario.json", "--html", "elastic.xml")).code, 2);
  assert.equal(await read(pool, "elastic.xml"), FILES["elastic.xml"]);
});
