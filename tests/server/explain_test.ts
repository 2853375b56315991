import assert from "node:assert/strict";
import { OUTPUTS } from "../../protocol/schemas/outputs.ts";
import { requestFor, startTestServer } from "../support/server.ts";
import { CAPACITY, joinNode, LAUNCH, snapshotOf, submit } from "./scene.ts";

/** The second of two masters waits for the masters' share. */
async function blocked() {
  const server = await startTestServer({ config: { [`${CAPACITY}.maximum-am-resource-percent`]: "0.1" } });
  await joinNode(server, "n1", { memoryMb: 10_240 });
  const holder = await submit(server, { master: { launch: LAUNCH } });
  const params = await submit(server, { master: { launch: LAUNCH } });
  return { server, holder, params, [Symbol.asyncDispose]: server.close };
}

Deno.test("the remedy of an explanation starts the application, in a plan and then for real", async () => {
  await using scene = await blocked();
  const { server, holder, params } = scene;
  const before = await snapshotOf(server);
  const { reason } = OUTPUTS.explain.parse(await server.call("explain", { params }));
  assert.match(reason.property, /maximum-am-resource-percent/);
  assert.equal(reason.holders[0].application, holder.application);
  assert.equal((await server.call("listApplications")).applications[0].waiting.code, reason.code);

  const body = { changes: reason.remedy.properties };
  const plan = OUTPUTS.planConfig.parse(await server.call("planConfig", { body }));
  assert.deepEqual(plan.applications.map(({ application, starts }) => [application, starts]), [[
    params.application,
    1,
  ]]);
  assert.equal(await snapshotOf(server), before);

  await server.call("applyConfig", { body: { ...body, ifVersion: plan.version } });
  assert.equal((await server.call("getApplication", { params })).containers.running, 1);
  assert.equal((await server.call("explain", { params })).reason, undefined);
});

Deno.test("a plan of broken files names the file and the line", async () => {
  await using server = await startTestServer();
  const files = [{ name: "a.xml", text: "<configuration>\n<" }];
  const { ok, problems: [{ file, line }] } = await server.call("planConfig", { body: { files } });
  assert.deepEqual([ok, file, line], [false, "a.xml", 2]);
});

Deno.test("one caller cannot fill the line of trials", async () => {
  await using scene = await blocked();
  const { server, params } = scene;
  const [alice, bob] = await Promise.all(["alice", "bob"].map((user) => server.tokenFor({ kind: "user", user })));
  const ask = async (token) =>
    (await server.handler.fetch(requestFor(server.url, "explain", { token, params }))).status;
  const statuses = await Promise.all([...Array(20).fill(alice), bob].map(ask));
  assert.ok(statuses.includes(429));
  assert.deepEqual([statuses[0], statuses.at(-1), await ask(alice)], [200, 200, 200]);
});
