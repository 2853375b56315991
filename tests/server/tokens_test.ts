import assert from "node:assert/strict";
import { containerTokens } from "../../protocol/container_token.ts";
import { AGENT_PROTOCOL } from "../../protocol/version.ts";
import { systemClock } from "../../sdk/clock.ts";
import { openKv } from "../../server/store/mod.ts";
import { startTestServer } from "../support/server.ts";
import { joinNode, parked, refused, snapshotOf, submit } from "./scene.ts";

const KEY = "a-key-of-sixteen-characters";

Deno.test("a revoked token stops working on every instance, and ends its event stream there", async () => {
  const kv = await openKv(":memory:");
  {
    await using one = await startTestServer({ kv });
    await using other = await startTestServer({ kv });
    const { id, token } = await one.call("createToken", { body: { kind: "user", user: "alice" } });
    assert.equal((await other.call("identity", { token })).name, "alice");
    const stream = await other.request("events", { token });
    await parked(other, 1);

    await one.call("revokeToken", { params: { token: id } });
    await submit(one, { name: "after the revocation" });
    for (const server of [other, one]) await refused(submit(server, { token }), "unauthenticated");
    assert.doesNotMatch(await stream.text(), /after the revocation/);
  }
  kv.close();
});

Deno.test("no secret is stored, listed or logged", async () => {
  await using server = await startTestServer();
  const joinToken = await server.tokenFor({ kind: "join" });
  const node = await joinNode(server, "n1", { joinToken });
  await submit(server);
  const [task] = await node.start();
  const { code } = await server.call("createSignInCode");
  const secrets = [server.adminToken, joinToken, node.token, task.token, code];
  secrets.push(await server.tokenFor({ kind: "user", user: "alice" }));
  const shown = [await server.call("listTokens"), await server.call("audit"), server.logs];
  const everything = await snapshotOf(server) + JSON.stringify(shown);
  assert.match(everything, /alice/);
  for (const secret of secrets) assert.ok(!everything.includes(secret.slice(-20)), secret);
});

Deno.test("a join token enrols one node once, with the label that the administrator chose", async () => {
  await using server = await startTestServer();
  await server.call("addLabel", { body: { name: "gpu" } });
  const token = await server.tokenFor({ kind: "join", label: "gpu", attributes: { owner: "lab" } });
  const enrol = (node, key = KEY) => server.call("enrol", { token, body: { node, key } });
  const enrolled = await enrol("n1");
  assert.deepEqual(await enrol("n1"), enrolled, "a lost reply can be asked for again");
  await refused(enrol("n2"), "forbidden", /has been used/);
  await refused(enrol("n1", `another-${KEY}`), "forbidden", /has been used/);

  const params = { node: "n1" };
  const register = (facts) => {
    const body = { protocol: AGENT_PROTOCOL, memoryMb: 1024, vcores: 1, session: "s", known: [], ...facts };
    return server.call("registerNode", { token: enrolled.token, params, body });
  };
  await refused(register({ label: "secret" }), "forbidden");
  await register({ attributes: { owner: "me", os: "linux" } });
  const { label, attributes } = await server.call("getNode", { params });
  assert.deepEqual([label, attributes], ["gpu", { owner: "lab", os: "linux" }]);

  await refused(joinNode(server, "n1", { joinToken: await server.tokenFor({ kind: "join" }) }), "conflict");
  await refused(
    joinNode(server, "n3", { joinToken: await server.tokenFor({ kind: "join", node: "n4" }) }),
    "forbidden",
  );
});

Deno.test("a container's token cannot be altered, made by another node, or outlive its node's", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  await submit(server, { asks: [{ count: 2, launch: { command: ["true"] } }] });
  const [task, neighbour] = await node.start();
  const other = await joinNode(server, "n2");
  assert.equal((await server.call("identity", { token: task.token })).name, task.id);
  const forged = [
    task.token.replace(`_${task.serial}_`, `_${neighbour.serial}_`),
    containerTokens(other.token)(task.serial),
  ];
  for (const token of forged) await refused(server.call("identity", { token }), "unauthenticated");

  const { id } = (await server.call("listTokens")).tokens.find((each) => each.node === "n1");
  await server.call("revokeToken", { params: { token: id } });
  await refused(server.call("identity", { token: task.token }), "unauthenticated");
});

Deno.test("a sign-in code works once, opens no route, expires, and its token ends with the one behind it", async () => {
  let skippedMs = 0;
  await using server = await startTestServer({ clock: { ...systemClock, wallMs: () => Date.now() + skippedMs } });
  const parent = await server.call("createToken", { body: { kind: "user", user: "alice" } });
  const newCode = () => server.call("createSignInCode", { token: parent.token });
  const signIn = (body) => server.call("signIn", { token: null, body });
  const body = await newCode();
  await refused(server.call("identity", { token: body.code }), "unauthenticated");
  await refused(signIn({ code: parent.token }), "unauthenticated");
  const { token } = await signIn(body);
  assert.deepEqual(await server.call("identity", { token }), {
    kind: "user",
    name: "alice",
    groups: ["alice"],
    auth: "token",
  });
  await refused(signIn(body), "unauthenticated");

  const leaving = await signIn(await newCode());
  await server.call("signOut", leaving);
  await refused(server.call("identity", leaving), "unauthenticated");

  const [stale, brief] = [await newCode(), await server.tokenFor({ kind: "viewer", lifetimeMs: 60_000 })];
  skippedMs = 11 * 60_000;
  await refused(signIn(stale), "unauthenticated");
  await refused(server.call("identity", { token: brief }), "unauthenticated");

  await server.call("identity", { token });
  await server.call("revokeToken", { params: { token: parent.id } });
  await refused(server.call("identity", { token }), "unauthenticated");
});

Deno.test("a token names what its kind needs and nothing else", async () => {
  await using server = await startTestServer();
  await refused(server.tokenFor({ kind: "user" }), "invalid-request", /needs "user"/);
  await refused(server.tokenFor({ kind: "viewer", node: "n1" }), "invalid-request", /takes no "node"/);
  await refused(server.tokenFor({ kind: "join", label: "none" }), "invalid-request", /label "none"/);
});

Deno.test("the audit trail says who killed what and who changed the configuration", async () => {
  await using server = await startTestServer();
  const alice = await server.call("createToken", { body: { kind: "user", user: "alice" } });
  const params = await submit(server, { token: alice.token });
  for (const _ of [1, 2]) {
    await server.call("killApplication", { token: alice.token, params, body: { reason: "typo" } });
  }
  const token = await server.tokenFor({ kind: "admin", user: "olga" });
  await server.call("applyConfig", { token, body: { changes: { "yarn.acl.enable": "true" }, note: "lock down" } });
  const { entries } = await server.call("audit");
  assert.deepEqual(
    entries.filter(({ action }) => action !== "token.create").map((
      each,
    ) => [each.actor, each.action, each.target, each.detail]),
    [["olga", "config.apply", "version 2", "lock down"], ["alice", "application.kill", params.application, "typo"]],
  );
  const page = await server.call("audit", { query: { limit: 2 } });
  const rest = await server.call("audit", { query: { cursor: page.next } });
  assert.deepEqual([...page.entries, ...rest.entries], entries);
  assert.ok(server.logs.some((entry) => entry.action === "application.kill" && entry.tokenId === alice.id));
});

Deno.test("a key makes one token, for its sender only, and never brings a revoked one back", async () => {
  await using server = await startTestServer();
  const create = (fields = {}, token?) =>
    server.call("createToken", { ...token, body: { kind: "viewer", key: KEY, ...fields } });
  const first = await create();
  const before = await snapshotOf(server);
  assert.deepEqual(await create(), first);
  assert.equal(await snapshotOf(server), before);
  assert.ok(!before.includes(KEY) && !before.includes(first.token.slice(-48)));
  assert.notEqual((await create({ user: "other" })).token, first.token);
  assert.notEqual((await create({}, { token: await server.tokenFor({ kind: "admin" }) })).token, first.token);
  await refused(create({ key: "short" }), "invalid-request");

  await server.call("revokeToken", { params: { token: first.id } });
  await server.call("identity", { token: (await create()).token });
  await refused(server.call("identity", { token: first.token }), "unauthenticated");
});
