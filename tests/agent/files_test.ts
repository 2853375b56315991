import assert from "node:assert/strict";
import { NodeFault } from "../../agent/logic/host.ts";
import { storeOutputs } from "../../agent/logic/outputs.ts";
import { finish, NEVER, openHost, sourceOf, textOf } from "./open_host.ts";

const summary = ({ path, why, lost, link, folder, mode }) =>
  why
    ? `${path}: ${lost ? "lost" : "warning"}`
    : `${path} ${link ? `-> ${link}` : mode.toString(8)}${folder ? "/" : ""}`;

Deno.test("outputs carry modes, times, links that stay inside, and folders that add something", async () => {
  await using node = await openHost();
  const script = `umask 022; mkdir -p out/deep out/empty out/private steps; echo a >out/a; echo b >out/deep/b
    echo c >out/private/c; chmod 700 out/private; chmod 4750 out/a; TZ=UTC touch -t 200102030405 out/deep/b
    ln -s deep/b out/inner; ln -s ../../launch.sh out/outer; ln -s .. up; mkfifo out/pipe
    echo 7 >steps/7; echo 8 >steps/8; ln -s steps/8 latest`;
  assert.equal(await finish(await node.sh("c1", script)), 0);
  const paths = ["out", "./out/a", "up/launch.sh", "up", "missing", "latest"];
  const found = await Array.fromAsync(node.host.outputs("c1", paths));
  assert.deepEqual(found.map(summary), [
    "out/a 750",
    "out/deep/b 644",
    "out/empty 755/",
    "out/inner -> deep/b",
    "out/outer: warning",
    "out/pipe: warning",
    "out/private 700/",
    "out/private/c 644",
    "up/launch.sh: warning",
    "up: warning",
    "missing: warning",
    "latest -> steps/8",
    "steps/8 644",
  ]);
  assert.equal(found[1].modifiedAt, Date.UTC(2001, 1, 3, 4, 5));
  assert.deepEqual(await Array.fromAsync(found[1].read(), (chunk) => new TextDecoder().decode(chunk)), ["b\n"]);
});

Deno.test("an output that changes, goes or is refused is named, and costs no other", async () => {
  await using node = await openHost();
  await finish(await node.sh("c1", "for name in changing gone good refused z; do echo $name >$name; done"));
  const work = `${node.path}/containers/c1/work`;
  const stored = [];
  async function store({ path, read }) {
    if (path === "refused") throw new Error("Cannot store the file: the store is full.");
    if (path === "gone") Deno.removeSync(`${work}/gone`);
    for await (const _ of read()) if (path === "changing") Deno.truncateSync(`${work}/changing`, 2);
    stored.push(path);
  }
  const report = await storeOutputs(node.host.outputs("c1", [".", "missing"]), store, NEVER);
  assert.deepEqual(stored.sort(), ["good", "z"]);
  assert.equal(report.lost, 3);
  assert.deepEqual(report.remarks.toSorted(), [
    'Cannot store the output "changing": it changed while it was read.',
    'Cannot store the output "gone": No such file or directory.',
    'Cannot store the output "refused": the store is full.',
    'The output "missing" is left out: it does not exist',
  ]);
  for (const name of ["changing", "gone", "refused"]) assert.ok(report.diagnostics.includes(`"${name}"`));
});

Deno.test("many outputs go a few at a time, and the account of their loss stays short", async () => {
  async function* many() {
    for (let index = 0; index < 5000; index++) yield { path: `out/${index}` };
  }
  let [underWay, most] = [0, 0];
  async function store() {
    most = Math.max(most, ++underWay);
    for (let turn = 0; turn < 50; turn++) await undefined;
    underWay--;
    throw new Error("the store is full");
  }
  const { lost, remarks, diagnostics } = await storeOutputs(many(), store, NEVER);
  assert.deepEqual([most, lost, remarks.length, remarks.at(-1)], [4, 5000, 1001, "4000 more outputs are left out."]);
  assert.match(diagnostics, /^Cannot store the output "out\/0".{0,800} 49\d\d more could not be stored/);
});

Deno.test("fetched files get their modes and times, and links and folders are made as such", async () => {
  await using node = await openHost();
  const source = sourceOf({
    data: { mode: 0o640, modifiedAt: 1_000_000_123 },
    tool: { text: "#!/bin/sh\ncat link" },
    link: { text: "", link: "in/data" },
    in: { text: "", folder: true, mode: 0o750, modifiedAt: 2_000_000_000 },
    away: { text: "", link: "../stdout" },
  });
  const files = [["in", "in"], ["data", "in/data"], ["tool", "tool"], ["link", "link"]].map(([id, path]) => ({
    id,
    path,
  }));
  const process = await node.start("c1", ["./tool"], { files, source });
  assert.deepEqual([await finish(process), textOf(process)], [0, "data"]);
  const attributes = (path) => {
    const { mode, mtime } = Deno.lstatSync(`${node.path}/containers/c1/work/${path}`);
    return [mode & 0o777, mtime.getTime()];
  };
  assert.deepEqual([attributes("in/data"), attributes("in")], [[0o640, 1_000_000_123], [0o750, 2_000_000_000]]);

  const ofTheJob = (pattern) => (error) => pattern.test(error.message) && !(error instanceof NodeFault);
  const start = (file) => node.start("c2", ["true"], { files: [file], source });
  await assert.rejects(start({ id: "away", path: "away" }), ofTheJob(/points outside/));
  await assert.rejects(start({ id: "data", path: "in", unpack: true }), ofTheJob(/for the file "in"/));
});
