import assert from "node:assert/strict";
import { HEDDLE, Pool, until } from "../../../harness/pool.ts";
import { callsTo } from "../../support/server.ts";
import { refused, submit } from "../../server/scene.ts";

Deno.test("a server on a full disk is not ready, answers reads and metrics, and recovers when there is room", async () => {
  await using pool = new Pool();
  const disk = `${pool.folder}/disk`;
  await Deno.mkdir(disk);
  // The mount is in a namespace of its own, and goes with the server.
  const mount = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"', disk];
  const serve = [Deno.execPath(), ...HEDDLE, "serve", "--port", "0", "--data", `${disk}/server`];
  const server = pool.spawn(mount[0], [...mount.slice(1), ...serve], { HEDDLE_ADMIN_TOKEN: pool.token });
  const [url] = await server.printed(/http:\/\/[\w.]+:\d+(?=\D)/);
  const api = callsTo(url, (request) => {
    request.headers.set("authorization", `Bearer ${pool.token}`);
    return fetch(request);
  });
  await submit(api);
  await api.call("ready");

  const filler = `/proc/${server.pid}/root${disk}/filler`;
  await assert.rejects(Deno.writeFile(filler, new Uint8Array(16 * 2 ** 20)), /No space left/);
  await refused(api.call("ready"), "unavailable", /disk is full/);
  await refused(submit(api), "unavailable", /disk is full/);
  assert.equal((await api.call("listApplications")).applications.length, 1);
  assert.match(await api.call("metrics"), /^heddle_ready 0$/m);

  await Deno.remove(filler);
  await until("the server to be ready", () => api.call("ready").catch(() => false));
  await submit(api);
  assert.equal((await api.call("listApplications")).applications.length, 2);
});
