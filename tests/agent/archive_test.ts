import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { packTar } from "modern-tar";
import { Destination } from "../../agent/archive/destination.ts";
import { fingerprint, listFolder } from "../../agent/archive/listing.ts";
import { pack } from "../../agent/archive/pack.ts";
import { unpack } from "../../agent/archive/unpack.ts";
import { temporaryFolder } from "./folder.ts";

const file = (name, text = "x", mode = 0o644) => ({ header: { name, size: text.length, mode }, body: text });
const link = (name, linkname, type = "symlink") => ({ header: { name, size: 0, type, linkname } });
const gzip = (bytes) => new Blob([bytes]).stream().pipeThrough(new CompressionStream("gzip"));
const namesIn = (folder) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

function listed(folder, options = {}) {
  const entries = [...listFolder(folder, { onLeftOut() {}, ...options })];
  return { entries, key: fingerprint(folder, entries) };
}

const packed = (folder, options) => ReadableStream.from(pack(folder, listed(folder, options).entries));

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
  const archive = packed(from.path, { exclude: [".git"], onLeftOut: (path) => leftOut.push(path) });
  await unpack(archive, new Destination(to.path), "in/here");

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
  const flipped = await new Response(gzip(await packTar([file("sum", "text")]))).bytes();
  // The last eight bytes are the checksum and the length.
  flipped[flipped.length - 6] ^= 1;
  await assert.rejects(unpack(new Blob([flipped]).stream(), into()));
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
    await unpack(packed(from.path), destination);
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

Deno.test("text is compressed, noise is not inflated, and both come back", async () => {
  using from = temporaryFolder();
  using to = temporaryFolder();
  const contents = { noise: randomBytes(3e6), text: new TextEncoder().encode("a line of text\n".repeat(1e6)) };
  for (const [name, bytes] of Object.entries(contents)) Deno.writeFileSync(`${from.path}/${name}`, bytes);
  const archive = await new Response(packed(from.path)).blob();
  assert.ok(archive.size < 3.5e6, `${archive.size} bytes`);
  await unpack(archive.stream(), new Destination(to.path));
  for (const [name, bytes] of Object.entries(contents)) {
    assert.equal(Buffer.compare(Deno.readFileSync(`${to.path}/${name}`), bytes), 0, name);
  }
});

Deno.test("a fingerprint changes with content, names, modes, times and links, and with nothing else", () => {
  using folder = temporaryFolder();
  const at = (name) => `${folder.path}/${name}`;
  const write = (text, time = 1000) => {
    Deno.writeTextFileSync(at("a"), text);
    Deno.utimeSync(at("a"), new Date(), new Date(time));
  };
  const changes = [
    () => write("one"),
    () => write("two"),
    () => write("two", 1001),
    () => Deno.chmodSync(at("a"), 0o700),
    () => Deno.renameSync(at("a"), at("b")),
    () => Deno.symlinkSync("b", at("link")),
  ];
  const keys = changes.map((change) => (change(), listed(folder.path).key));
  assert.equal(new Set(keys).size, changes.length);
  Deno.mkdirSync(at(".git"));
  assert.equal(listed(folder.path, { exclude: [".git"] }).key, keys.at(-1));
});

Deno.test("a file that changes after its fingerprint is named, and one that grows is sent as it was", async () => {
  using from = temporaryFolder();
  using to = temporaryFolder();
  Deno.writeTextFileSync(`${from.path}/log`, "first");
  const { entries } = listed(from.path);
  for (const text of ["other", "cut"]) {
    Deno.writeTextFileSync(`${from.path}/log`, text);
    await assert.rejects(Array.fromAsync(pack(from.path, entries)), /"log" changed while/);
  }
  Deno.writeTextFileSync(`${from.path}/log`, "first and second");
  await unpack(ReadableStream.from(pack(from.path, entries)), new Destination(to.path));
  assert.equal(Deno.readTextFileSync(`${to.path}/log`), "first");
});

Deno.test("packing reads no further ahead than its reader, and ends when that leaves", async () => {
  using folder = temporaryFolder();
  Deno.writeFileSync(`${folder.path}/large`, new Uint8Array(40e6));
  let read = 0;
  for await (const _ of pack(folder.path, listed(folder.path).entries, (bytes) => read += bytes)) break;
  assert.ok(read > 0 && read < 12e6, `${read} bytes`);
});
