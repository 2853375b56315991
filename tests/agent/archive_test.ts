import assert from "node:assert/strict";
import { packTar } from "modern-tar";
import { Destination } from "../../agent/archive/destination.ts";
import { pack } from "../../agent/archive/pack.ts";
import { unpack } from "../../agent/archive/unpack.ts";
import { temporaryFolder } from "./folder.ts";

const file = (name, text = "x", mode = 0o644) => ({ header: { name, size: text.length, mode }, body: text });
const link = (name, linkname, type = "symlink") => ({ header: { name, size: 0, type, linkname } });
const gzip = (bytes) => new Blob([bytes]).stream().pipeThrough(new CompressionStream("gzip"));
const namesIn = (folder) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

Deno.test("a folder arrives with its names, modes, links and empty folders", async () => {
  using from = temporaryFolder();
  using to = temporaryFolder();
  const long = `数据 ${"n".repeat(150)}.txt`;
  for (const folder of ["bin", "empty", ".git", "a/.git"]) {
    Deno.mkdirSync(`${from.path}/${folder}`, { recursive: true });
  }
  Deno.writeTextFileSync(`${from.path}/bin/go`, "#!/bin/sh", { mode: 0o755 });
  Deno.writeTextFileSync(`${from.path}/${long}`, "你好");
  Deno.writeTextFileSync(`${from.path}/nothing`, "");
  Deno.symlinkSync("../bin/go", `${from.path}/a/go`);
  Deno.symlinkSync(to.path, `${from.path}/away`);
  const leftOut = [];
  const archive = await pack(from.path, { maxBytes: 1e6, exclude: [".git"], onLeftOut: (path) => leftOut.push(path) });
  await unpack(archive.stream(), new Destination(to.path), "in/here");

  const root = `${to.path}/in/here`;
  assert.deepEqual(leftOut, ["away"]);
  assert.deepEqual(namesIn(root), ["a", "bin", "empty", "nothing", long]);
  assert.deepEqual(namesIn(`${root}/a`), ["go"]);
  assert.equal(Deno.readTextFileSync(`${root}/${long}`), "你好");
  assert.equal(Deno.readTextFileSync(`${root}/a/go`), "#!/bin/sh");
  assert.ok(Deno.statSync(`${root}/bin/go`).mode & 0o100);
});

Deno.test("no entry leaves the folder", async () => {
  const cases = {
    "a parent path": () => [file("../secret")],
    "a parent path in the middle": () => [file("a/../../secret")],
    "an absolute path": (outside) => [file(`${outside}/secret`)],
    "an absolute link": (outside) => [link("out", outside), file("out/secret")],
    "a link upwards": () => [link("out", ".."), file("out/secret")],
    "links that climb together": () => [link("a/up", ".."), link("out", "a/up/..")],
    "a link made through a link": () => [link("a/up", ".."), link("a/up/out", "../secret")],
    "a hard link": () => [link("copy", "../secret", "link")],
    "a hard link that moves a symbolic one": () => [link("a/up", "../secret"), link("up", "a/up", "link")],
    "a device": () => [{ header: { name: "pipe", size: 0, type: "fifo" } }],
  };
  for (const [name, entries] of Object.entries(cases)) {
    using outside = temporaryFolder();
    Deno.mkdirSync(`${outside.path}/work`);
    Deno.writeTextFileSync(`${outside.path}/secret`, "kept");
    const archive = gzip(await packTar(entries(outside.path)));
    await assert.rejects(unpack(archive, new Destination(`${outside.path}/work`)), /leaves|outside|link/, name);
    assert.deepEqual(namesIn(outside.path), ["secret", "work"], name);
    assert.equal(Deno.readTextFileSync(`${outside.path}/secret`), "kept", name);
  }
});

Deno.test("a file replaces a link that is there, and set-id bits are dropped", async () => {
  using folder = temporaryFolder();
  Deno.mkdirSync(`${folder.path}/work`);
  Deno.writeTextFileSync(`${folder.path}/secret`, "kept");
  Deno.symlinkSync("../secret", `${folder.path}/work/name`);
  await unpack(gzip(await packTar([file("name", "new", 0o6777)])), new Destination(`${folder.path}/work`));
  assert.equal(Deno.readTextFileSync(`${folder.path}/secret`), "kept");
  assert.equal(Deno.lstatSync(`${folder.path}/work/name`).mode & 0o7777, 0o777);
});

Deno.test("too many bytes, too many files and a damaged archive are refused", async () => {
  using folder = temporaryFolder();
  const into = () => new Destination(folder.path, { bytes: 100_000, entries: 3 });
  await assert.rejects(unpack(gzip(await packTar([file("big", "0".repeat(3e6))])), into()), /exceed 100000 bytes/);
  await assert.rejects(unpack(gzip(await packTar([..."abcd"].map((name) => file(name)))), into()), /more than 3 files/);
  await assert.rejects(
    unpack(gzip((await packTar([file("cut", "0".repeat(5000))])).slice(0, 2000)), into()),
    /truncated/,
  );
  await assert.rejects(unpack(new Blob(["not an archive at all"]).stream(), into()));
  Deno.writeFileSync(`${folder.path}/noise`, crypto.getRandomValues(new Uint8Array(60_000)));
  await assert.rejects(pack(folder.path, { maxBytes: 1000, onLeftOut() {} }), /over the limit of 1000 bytes/);
});

Deno.test("files and folders keep their modes, and their times to the millisecond", async () => {
  using from = temporaryFolder();
  using to = temporaryFolder();
  Deno.mkdirSync(`${from.path}/locked`);
  const entries = Array.from({ length: 50 }, (_, at) => [`locked/${at}`, [0o600, 0o664, 0o751, 0o444][at % 4]]);
  for (const [name] of entries) Deno.writeTextFileSync(`${from.path}/${name}`, name);
  entries.push(["locked", 0o550]);
  for (const [at, [name, mode]] of entries.entries()) {
    Deno.utimeSync(`${from.path}/${name}`, new Date(), new Date(1_100_000_000_000 + at));
    Deno.chmodSync(`${from.path}/${name}`, mode);
  }
  // The second time, the read-only folder is there already.
  for (let round = 0; round < 2; round++) {
    const destination = new Destination(to.path);
    await unpack((await pack(from.path, { maxBytes: 1e6, onLeftOut() {} })).stream(), destination);
    await destination.finish();
  }
  const found = entries.map(([name]) => Deno.statSync(`${to.path}/${name}`));
  for (const folder of [from, to]) Deno.chmodSync(`${folder.path}/locked`, 0o700);
  assert.deepEqual(
    found.map(({ mode, mtime }) => [mode & 0o7777, mtime.getTime()]),
    entries.map(([, mode], at) => [mode, 1_100_000_000_000 + at]),
  );
});

Deno.test("an archive does not change the mode of the destination itself", async () => {
  using folder = temporaryFolder();
  const before = Deno.statSync(folder.path).mode;
  const destination = new Destination(folder.path);
  await unpack(gzip(await packTar([{ header: { name: "./", size: 0, type: "directory", mode: 0o777 } }])), destination);
  await destination.finish();
  assert.equal(Deno.statSync(folder.path).mode, before);
});

Deno.test("a file whose body fails neither replaces the good one nor leaves a part", async () => {
  using folder = temporaryFolder();
  Deno.writeTextFileSync(`${folder.path}/model`, "good");
  async function* broken() {
    yield new TextEncoder().encode("half");
    assert.equal(Deno.readTextFileSync(`${folder.path}/model`), "good");
    throw new Error("the connection broke");
  }
  const destination = new Destination(folder.path);
  for (const name of ["model", "new"]) await assert.rejects(destination.addFile(name, broken()), /connection broke/);
  assert.deepEqual(namesIn(folder.path), ["model"]);
  assert.equal(Deno.readTextFileSync(`${folder.path}/model`), "good");
});
