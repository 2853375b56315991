import assert from "node:assert/strict";
import { FileCache } from "../../agent/host/file_cache.ts";
import { temporaryFolder } from "./folder.ts";

Deno.test("containers share one download, and go on when the one that began it is stopped", async () => {
  using folder = temporaryFolder();
  const cache = new FileCache(folder.path);
  let downloads = 0;
  const download = () => Promise.resolve(new TextEncoder().encode(`download ${++downloads}`));
  const read = async () => await new Response(await cache.open("key", download)).text();

  const stopped = assert.rejects(cache.open("key", () => Promise.reject(new Error("stopped"))), /stopped/);
  assert.deepEqual(await Promise.all([read(), read(), stopped]), ["download 1", "download 1", undefined]);
  await cache.clearOlderThan(0);
  assert.deepEqual(Array.from(Deno.readDirSync(folder.path)), []);
  assert.equal(await read(), "download 2");
});
