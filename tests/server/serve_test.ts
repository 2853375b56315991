import assert from "node:assert/strict";
import { join } from "node:path";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { serve } from "../../server/mod.ts";
import { ADMIN_TOKEN, callsTo } from "../support/server.ts";
import { inRepo, metric, spawnDeno, startProcess, startServe, temporaryFolder } from "./processes.ts";
import { CAPACITY, joinNode, refused, submit, until } from "./scene.ts";

const queues = (...names) =>
  `<configuration><property><name>${CAPACITY}.root.queues</name><value>${names}</value></property>\n${
    names.map((name) => `<property><name>${CAPACITY}.root.${name}.capacity</name><value>100</value></property>`).join(
      "",
    )
  }</configuration>`;

Deno.test("serve makes a private admin token, is found by its user's clients, and seeds only an empty database", async () => {
  await using folder = await temporaryFolder();
  const config = join(folder.path, "capacity-scheduler.xml");
  const start = () => startServe(folder, ["--config", config], { env: { HEDDLE_ADMIN_TOKEN: "" } });
  const listQueues = async () => {
    const env = { XDG_STATE_HOME: folder.path };
    const { stdout, stderr } = await spawnDeno([inRepo("cli/main.ts"), "queues", "--json"], { env }).output();
    return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
  };
  await Deno.writeTextFile(config, queues("first"));
  await using server = await start();
  const data = join(folder.path, "heddle", "server");
  for (const name of ["admin-token", "heddle.db"]) assert.equal((await Deno.stat(join(data, name))).mode & 0o077, 0);
  const token = (await Deno.readTextFile(join(data, "admin-token"))).trim();
  assert.match(await listQueues(), /root\.first/);
  await server.stop("SIGKILL");
  assert.match(await listQueues(), /Cannot find a server/, "a dead server's port gets no token");

  await Deno.writeTextFile(config, queues("second"));
  await using again = await start();
  assert.equal((await again.call("listQueues", { token })).queues[1].name, "first");
  assert.match((await again.stop()).stderr, /configuration is not used/);

  await Deno.writeTextFile(config, queues("a", "b"));
  await assert.rejects(start(), /status 1: .*capacity-scheduler.xml:\d: error: .*200/s);
});

Deno.test("the Deploy entry point needs no disk, and at SIGINT answers its polls, ends its streams and exits", async () => {
  const env = { PORT: "0", HEDDLE_KV_URL: ":memory:" };
  await using server = await startProcess([inRepo("server/main.ts")], {
    env,
    flags: ["-A", "--deny-write", "--deny-run"],
  });
  const node = await joinNode(server, "n1");
  const [poll, stream] = [node.sync({ waitMs: 50_000 }), await server.request("events")];
  await until(async () => await metric(server, "heddle_waiting_polls") === 2);
  const [{ code, stderr }, orders] = await Promise.all([server.stop(), poll, stream.text()]);
  assert.deepEqual([code, orders.launch], [0, []]);
  assert.deepEqual(stderr.trim().split("\n").map((line) => JSON.parse(line).action), ["node.enrol"]);
});

Deno.test("the Deploy entry point without an admin token lets nobody in and says what to set", async () => {
  const env = { PORT: "0", HEDDLE_KV_URL: ":memory:", HEDDLE_ADMIN_TOKEN: " " };
  await using server = await startProcess([inRepo("server/main.ts")], { env });
  await refused(submit(server), "unauthenticated", /set HEDDLE_ADMIN_TOKEN/);
  assert.match((await server.stop()).stderr, /set HEDDLE_ADMIN_TOKEN/);
});

Deno.test("a plug-in comes from the program, and one that throws is logged and stops nothing", async () => {
  const logs = [];
  const broken = { name: "broken", start: () => ({ next: () => assert.fail("a fault in the plug-in") }) };
  const options = { port: 0, kv: ":memory:", adminToken: ADMIN_TOKEN, log: (entry) => logs.push(entry) };
  const naming = (name) => ({ ...SMALL_POOL.properties, "yarn.resourcemanager.scheduler.class": name });
  const config = { properties: naming("broken") };
  await assert.rejects(serve({ ...options, config }), /broken/);

  await using running = await serve({ ...options, config, schedulers: [broken] });
  await assert.rejects(serve({ ...options, port: Number(new URL(running.url).port) }), /port is in use/);
  const server = callsTo(running.url);
  await joinNode(server, "n1");
  await submit(server);
  assert.ok(logs.some(({ message }) => message.includes("a fault in the plug-in")), JSON.stringify(logs));
  await refused(server.call("applyConfig", { body: { changes: naming("./evil.ts") } }), "invalid-configuration");
  assert.equal((await server.call("cluster")).scheduler, "broken");
});
