/** The last commit, as users get it. Needs git, tar, Node with npm, and a Deno that has `deno pack`. */
import assert from "node:assert/strict";
import { Pool, ROOT, startPool } from "../../../harness/pool.ts";

const PATIENCE_MS = 600_000;
const DENO = Deno.execPath();
const TYPESCRIPT = "typescript@5.9.3";

const folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "heddle-package-" }));
addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));
const clone = `${folder}/clone`;
const tarball = `${folder}/heddle.tgz`;

async function run(cwd, program, ...args) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const { success, stdout, stderr } = await new Deno.Command(program, { args, cwd, signal }).output();
  const [printed, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.ok(success, `${program} ${args.join(" ")} failed:\n${printed}${errors}`);
  return printed;
}

await run(folder, "git", "clone", "--quiet", ROOT, clone);
await run(clone, DENO, "pack", "--output", tarball);

/** Installs with the arguments of docs/installing.md, and uses the command from another folder. */
async function useInstalled(cwd, ...args) {
  await using pool = new Pool();
  await run(cwd, DENO, "install", "--root", pool.folder, ...args);
  const heddle = (...args) => pool.spawn(`${pool.folder}/bin/heddle`, args);
  const up = heddle("up", "--port", "0", "--memory-mb", "4096", "--vcores", "4", "--max-disk-percent", "100");
  const [, url] = await up.printed(/Dashboard.*?(http:\/\/[\w.]+:\d+)/);

  await Deno.writeTextFile(`${pool.folder}/input.txt`, "sent ");
  const script = "cat input.txt; echo $HEDDLE_TASK_INDEX; exit 7";
  const job = await heddle("run", "--send", "input.txt", "--", "sh", "-c", script).result();
  assert.deepEqual([job.stdout, job.code], ["sent 0\n", 7], job.stderr);
  assert.match((await heddle("apps").result()).stdout, /FAILED/);

  const { SCRIPT, STYLE } = await import(`${clone}/server/dashboard/assets.generated.ts`);
  const page = await (await fetch(url)).text();
  assert.ok(page.includes(`<style>${STYLE}</style>`) && page.includes(`>${SCRIPT}</script>`), "the page is whole");
  assert.match((await (await fetch(`${url}/api/v1/openapi.json`)).json()).openapi, /^3\./);

  const { code, stderr } = await up.kill("SIGINT");
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stderr, /unstable/i);
}

Deno.test("installed from a git clone, heddle runs a job and serves the dashboard", async () => {
  await useInstalled(clone, "-gA", "--name", "heddle", "--config", "deno.json", "cli/main.ts");
  assert.equal(await run(clone, "git", "status", "--porcelain"), "");
});

Deno.test("installed from the tarball, heddle runs a job and serves the dashboard", async () => {
  await run(folder, "tar", "-xzf", tarball);
  const unstable = ["--unstable-kv", "--unstable-no-legacy-abort", "--unstable-lazy-dynamic-imports"];
  await useInstalled(folder, "-gA", "--name", "heddle", ...unstable, "package/cli/main.js");
});

Deno.test("the tarball holds the product, its manual and its licences, and nothing else", async () => {
  const paths = (await run(folder, "tar", "-tzf", tarball)).trim().split("\n");
  const folders = new Set(paths.map((path) => path.split("/")).filter((parts) => parts[2]).map((parts) => parts[1]));
  assert.deepEqual([...folders].sort(), ["agent", "cli", "deploy", "docs", "engine", "protocol", "sdk", "server"]);
  for (const licence of ["LICENSE", "server/dashboard/page/PREACT_LICENSE"]) {
    assert.ok(paths.includes(`package/${licence}`), licence);
  }
});

Deno.test("from the tarball in Node", async (t) => {
  const project = `${folder}/project`;
  await Deno.mkdir(project);
  await Deno.writeTextFile(`${project}/package.json`, JSON.stringify({ type: "module" }));
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", tarball, TYPESCRIPT);
  for (const name of ["typed_program.ts", "sdk_program.js"]) {
    await Deno.copyFile(`${import.meta.dirname}/${name}`, `${project}/${name}`);
  }

  await t.step("a strict TypeScript program compiles, and runs the engine and the simulator", async () => {
    const options = ["--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022,esnext.disposable,dom"];
    await run(project, "node_modules/.bin/tsc", ...options, "typed_program.ts");
    assert.deepEqual(JSON.parse(await run(project, "node", "typed_program.js")), {
      granted: 3,
      refusal: "unknown-queue",
      simulated: "FINISHED",
    });
  });

  await t.step("a client, a master and its tasks run, and leave Node free to exit", async () => {
    await using pool = await startPool();
    const { code, stdout, stderr } = await pool.spawn("node", [`${project}/sdk_program.js`]).result();
    assert.equal(code, 0, stderr);
    assert.deepEqual(JSON.parse(stdout), {
      runtime: "node",
      status: "SUCCEEDED",
      lines: ["hello from 0", "hello from 1", "hello from 2"],
      squares: ["0", "1", "4"],
      refusal: true,
    });

    const page = await Deno.readTextFile(`${clone}/docs/writing-a-master.md`);
    const [master, task] = Array.from(page.matchAll(/```js\n(.*?)```/gs), ([, code]) => code);
    await Deno.writeTextFile(`${project}/master.mjs`, master);
    await Deno.writeTextFile(`${project}/task.mjs`, task);
    const ran = await pool.spawn("node", [`${project}/master.mjs`]).result();
    assert.equal((await pool.client.applications({ search: "shards" }))[0]?.finalStatus, "SUCCEEDED", ran.stderr);
    assert.equal((await pool.heddle("run", "--", "node", `${project}/task.mjs`)).code, 0);
  });
});

Deno.test("the package could be published", () => run(clone, DENO, "publish", "--dry-run"));

Deno.test("every export is documented, and names no private type", async () => {
  const { exports } = JSON.parse(await Deno.readTextFile(`${clone}/deno.json`));
  await run(clone, DENO, "doc", "--lint", ...Object.values(exports));
});
