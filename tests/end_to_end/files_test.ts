/** Files go to tasks and come back, through real agents. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { startPool } from "../../harness/pool.ts";

const sha256 = (path) => createHash("sha256").update(Deno.readFileSync(path)).digest("hex");
const SAVES_ON_SIGTERM = "trap 'echo weights > model; exit 0' TERM; echo ready; sleep 600 & wait";

/** Each entry's mode and time, or a link's target. */
function describe(folder, names) {
  return names.map((name) => {
    const { isSymlink, mode, mtime } = Deno.lstatSync(`${folder}/${name}`);
    return isSymlink ? [name, Deno.readLinkSync(`${folder}/${name}`)] : [name, mode & 0o7777, mtime.getTime()];
  });
}

Deno.test("files and outputs", async (t) => {
  await using pool = await startPool();
  const { client, folder } = pool;
  const start = (flags, script) => pool.start(["run", ...flags, "--", "sh", "-c", script]);
  const read = (path) => Deno.readTextFileSync(`${folder}/${path}`);

  await t.step("what a task saves on SIGTERM comes back after a time limit", async () => {
    const flags = ["--time-limit", "3s", "--output", "model", "--output-dir", "limited"];
    const { code, stderr } = await start(flags, SAVES_ON_SIGTERM).result();
    assert.deepEqual([code, read("limited/model")], [1, "weights\n"], stderr);
  });

  await t.step("and after a kill, and after Ctrl-C", async () => {
    const [killed, interrupted] = ["killed", "interrupted"].map((name) =>
      start(["--name", name, "--output", "model", "--output-dir", name], SAVES_ON_SIGTERM)
    );
    await killed.printed(/ready/);
    await interrupted.printed(/ready/);
    await client.kill((await client.applications({ search: "killed" }))[0].id);
    assert.deepEqual([(await killed.result()).code, (await interrupted.kill("SIGINT")).code], [1, 130]);
    assert.deepEqual([read("killed/model"), read("interrupted/model")], ["weights\n", "weights\n"]);
  });

  await t.step("an output of 70 MB and a small one both return, from one run", async () => {
    const script = `echo trained; head -c 70000000 /dev/urandom | tee ${folder}/written > large; echo 42 > small`;
    const flags = ["--retries", "1", "--output", "large", "--output", "small"];
    const { code, stdout, stderr } = await start(flags, script).result(180_000);
    assert.deepEqual([code, stdout, read("small")], [0, "trained\n", "42\n"], stderr);
    assert.equal(sha256(`${folder}/large`), sha256(`${folder}/written`));
  });

  await t.step("times, modes, links and folders travel both ways", async () => {
    for (const name of ["src", "empty"]) Deno.mkdirSync(`${folder}/project/tree/${name}`, { recursive: true });
    // The target is a millisecond older than its source, though its name sorts later.
    const modes = {
      "tree/target": 0o755,
      "tree/src/source": 0o640,
      "tree/empty": 0o750,
      "tree/src": 0o711,
      alone: 0o604,
    };
    for (const [at, [name, mode]] of Object.entries(modes).entries()) {
      if (!["tree/src", "tree/empty"].includes(name)) Deno.writeTextFileSync(`${folder}/project/${name}`, name);
      Deno.chmodSync(`${folder}/project/${name}`, mode);
      Deno.utimeSync(`${folder}/project/${name}`, new Date(), new Date(1_600_000_000_100 + at));
    }
    Deno.symlinkSync("src/source", `${folder}/project/tree/link`);
    const send = ["--send", "project", "--exclude", "alone", "--send", "project/alone"];
    const script = "find tree/src/source -newer tree/target";
    const { code, stdout, stderr } = await start([...send, "--output", ".", "--output-dir", "back"], script).result();
    assert.deepEqual([code, stdout], [0, "tree/src/source\n"], stderr);

    const [{ id }] = await client.applications({ limit: 1 });
    assert.equal((await pool.heddle("outputs", id, "--to", "fetched")).code, 0);
    const names = [...Object.keys(modes), "tree/link"];
    for (const copy of ["back", `fetched/${(await client.containers(id))[0].id}`]) {
      assert.deepEqual(describe(`${folder}/${copy}`, names), describe(`${folder}/project`, names));
    }
  });

  await t.step("an unchanged folder is the same stored file, and a changed one is not", async () => {
    Deno.mkdirSync(`${folder}/same`);
    const seen = [];
    for (const text of ["one", undefined, "two"]) {
      if (text) Deno.writeTextFileSync(`${folder}/same/input`, text);
      const { stdout } = await start(["--send", "same"], "cat input").result();
      const { asks } = await client.application((await client.applications({ limit: 1 }))[0].id);
      seen.push({ stdout, file: asks[0].launch.files[0].id });
    }
    assert.deepEqual(seen.map(({ stdout }) => stdout), ["one", "one", "two"]);
    assert.deepEqual(seen.map(({ file }) => file === seen[0].file), [true, true, false]);
  });
});

Deno.test("a file over the server's limit is named, and costs neither the others nor a rerun", async () => {
  await using pool = await startPool({ serverArgs: ["--max-file", "1M"] });
  const script = "echo trained; head -c 3000000 /dev/zero > large; echo 42 > small";
  const flags = ["--retries", "1", "--output", "large", "--output", "small"];
  const { code, stdout, stderr } = await pool.heddle("run", ...flags, "--", "sh", "-c", script);
  assert.deepEqual([code, stdout, Deno.readTextFileSync(`${pool.folder}/small`)], [1, "trained\n", "42\n"], stderr);
  assert.match(stderr, /could not store 1 of its outputs.*large/);

  Deno.writeFileSync(`${pool.folder}/input`, new Uint8Array(3e6));
  const refused = await pool.heddle("run", "--send", "input", "--", "true");
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /Cannot send input: .*limit/);
  assert.equal((await pool.client.applications()).length, 1);
});
