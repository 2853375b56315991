import assert from "node:assert/strict";
import { LIMITS } from "../../protocol/limits.ts";
import { systemClock } from "../../sdk/clock.ts";
import { TOKENS } from "../../server/auth/tokens.ts";
import { QUOTAS, Throttle } from "../../server/http/throttle.ts";
import { requestFor, startTestServer } from "../support/server.ts";
import { metric, startServe, temporaryFolder } from "./processes.ts";
import { CAPACITY, joinNode, LAUNCH, parked, refused, registerMaster, submit, until } from "./scene.ts";

const MIB = 2 ** 20;
const many = (length, make) => Array.from({ length }, (_, index) => make(index));

/** A body that does not say how long it is. */
const streamOf = (mebibytes) => ReadableStream.from(many(mebibytes, () => new Uint8Array(MIB).fill(32)));

Deno.test("input past each limit is refused with its cause by a server that stays under 512 MB", async () => {
  await using folder = await temporaryFolder();
  await using server = await startServe(folder, ["--max-file", "64M"], {
    flags: ["-A", "--v8-flags=--max-old-space-size=256"],
  });
  const node = await joinNode(server, "n1");
  const master = await registerMaster(server, await submit(server, { unmanaged: true }));
  const post = (name, body) => () => server.call(name, { body });
  const applyXml = (text) => post("applyConfig", { files: [{ name: "a.xml", text }] });
  const launching = (launch) => () => submit(server, { asks: [{ launch: { ...LAUNCH, ...launch } }] });
  const entities = many(9, (at) => `<!ENTITY e${at + 1} "${`&e${at};`.repeat(10)}">`).join("");
  const doubling = many(
    19,
    (at) => `<property><name>v${at + 1}</name><value>${`\${v${at}}`.repeat(10)}</value></property>`,
  );
  const names = many(10_001, (at) => `q${at}`);
  const capacities = Object.fromEntries(names.map((name) => [`${CAPACITY}.root.${name}.capacity`, "1w"]));
  const cases = [
    [post("submit", " ".repeat(LIMITS.bodyBytes + 1)), "too-large", /1048576 bytes/],
    [post("submit", streamOf(20)), "too-large", /1048576 bytes/],
    [post("applyConfig", " ".repeat(LIMITS.batchBodyBytes + 1)), "too-large", /4194304 bytes/],
    [post("signIn", { code: "x".repeat(2000) }), "too-large", /1024 bytes/],
    [post("uploadFile", new Uint8Array(64 * 2 ** 20 + 1)), "too-large", /67108864 bytes/],
    [post("uploadFile", streamOf(65)), "too-large", /67108864 bytes/],
    [post("applyConfig", "[".repeat(4_000_000)), "invalid-request", /deeper than 32/],
    [post("applyConfig", `[${"{},".repeat(1_300_000)}{}]`), "too-large", /250000 values/],
    [applyXml("<a>".repeat(1_000_000)), "invalid-configuration", /a\.xml/],
    [
      applyXml(`<configuration>${"<a>".repeat(100)}${"</a>".repeat(100)}</configuration>`),
      "invalid-configuration",
      /64/,
    ],
    [
      applyXml(`<!DOCTYPE c [<!ENTITY e0 "x">${entities}]><configuration>&e9;</configuration>`),
      "invalid-configuration",
    ],
    [
      applyXml(
        `<configuration><property><name>v0</name><value>x</value></property>${doubling.join("")}</configuration>`,
      ),
      "invalid-configuration",
    ],
    [
      post("applyConfig", { source: { properties: { [`${CAPACITY}.root.queues`]: names.join(), ...capacities } } }),
      "invalid-configuration",
      /10,?000/,
    ],
    [() => submit(server, { asks: many(1001, () => ({})) }), "invalid-request", /asks: .*1000/],
    [() => submit(server, { asks: [{ count: LIMITS.containersPerAsk + 1 }] }), "invalid-request", /count/],
    [launching({ env: { A: "x".repeat(LIMITS.launchBytes) } }), "invalid-request", /262144/],
    [launching({ files: many(1001, () => ({ id: "a", path: "a" })) }), "invalid-request", /files: .*1000/],
    [() => node.sync({ ended: many(20_001, () => ({})) }), "invalid-request", /ended: .*20000/],
    [() => node.print({ serial: 1 }, 0, "x".repeat(LIMITS.batchBodyBytes)), "too-large"],
    [
      () =>
        master.heartbeat({
          launches: [{ serials: many(10_000, (at) => at), launch: { command: ["x".repeat(200_000)] } }],
        }),
      "too-large",
      /launches/,
    ],
    [() => server.call("listApplications", { query: { limit: 1001 } }), "invalid-request", /limit/],
  ];
  for (const [send, code, message] of cases) {
    await refused(send(), code, message);
    assert.ok(await metric(server, "heddle_resident_memory_bytes") < 512e6, String(send));
  }
  assert.equal((await server.call("listApplications")).applications.length, 1);
  assert.equal((await server.call("getConfig")).version, 1);
});

Deno.test("one user's applications may take only so much memory, and others go on", async () => {
  await using server = await startTestServer();
  const asks = many(4, () => ({ launch: { command: ["x".repeat(250_000)] } }));
  for (let count = 0; count < 33; count++) await submit(server, { user: "alice", asks });
  await refused(submit(server, { user: "alice", asks }), "limit-exceeded", /alice's applications would pass/);
  await submit(server, { user: "bob", asks });
});

async function twoUsers(options) {
  const time = { nowMs: 0 };
  const clock = { ...systemClock, nowMs: () => time.nowMs };
  const server = await startTestServer({ clock, ...options });
  const [alice, bob] = await Promise.all(["alice", "bob"].map((user) => server.tokenFor({ kind: "user", user })));
  return { server, time, alice, bob, [Symbol.asyncDispose]: server.close };
}

async function flood(server, count, options) {
  const responses = await Promise.all(many(count, () => server.request("cluster", options)));
  await Promise.all(responses.map((response) => response.text()));
  return Object.groupBy(responses, ({ status }) => status);
}

Deno.test("a flood spends its user's rate, over all their tokens, and nobody else's", async () => {
  await using scene = await twoUsers({ quotas: { user: { ...QUOTAS.user, requestsPerSecond: 20 } } });
  const { server, time, alice, bob } = scene;
  const replies = await flood(server, 50, { token: alice });
  assert.deepEqual([replies[200].length, replies[429].length, replies[429][0].headers.get("retry-after")], [
    20,
    30,
    "1",
  ]);
  await refused(submit(server, { token: await server.tokenFor({ kind: "user", user: "alice" }) }), "rate-limited");
  await submit(server, { token: bob });
  time.nowMs += 1000;
  await submit(server, { token: alice });
});

Deno.test("costly requests count as many, so that a few of them cannot take the server's time", async () => {
  await using scene = await twoUsers();
  const { server, time, alice, bob } = scene;
  server.store.peek(({ pool }) => {
    const toSize = pool.toSize.bind(pool);
    pool.toSize = (vector) => {
      time.nowMs += 25;
      return toSize(vector);
    };
  });
  const requests = many(
    100,
    () => new Request(`${server.url}/api/v1/cluster`, { headers: { authorization: `Bearer ${alice}` } }),
  );
  const statuses = (await Promise.all(requests.map((request) => server.handler.fetch(request)))).map(({ status }) =>
    status
  );
  assert.ok(statuses.includes(200) && statuses.includes(429), statuses.join());
  assert.ok(time.nowMs < 1100, `they took ${time.nowMs} ms of the 5,000 that they asked for`);
  await submit(server, { token: bob });
});

Deno.test("a flood of bad tokens keeps no good one out, even from the same address", async () => {
  await using scene = await twoUsers({ quotas: { stranger: { ...QUOTAS.stranger, requestsPerSecond: 10 } } });
  const replies = await flood(scene.server, 30, { token: "guess" });
  assert.deepEqual([replies[401].length, replies[429].length], [10, 20]);
  await submit(scene.server, { token: scene.bob });
});

Deno.test("a user's open requests are limited, and their places come back however they end", async () => {
  await using scene = await twoUsers({ quotas: { user: { ...QUOTAS.user, openRequests: 3 } } });
  const { server, alice, bob } = scene;
  const params = await submit(server, { token: alice });
  const query = { after: (await server.call("getApplication", { params })).version, waitMs: 50_000 };
  const polls = many(3, () => server.call("getApplication", { token: alice, params, query }));
  await parked(server, 3);
  await refused(server.call("getApplication", { token: alice, params, query }), "rate-limited", /3 requests open/);
  await submit(server, { token: bob });
  await server.call("killApplication", { params });
  await Promise.all(polls);

  const { id } = await server.call("uploadFile", { token: alice, body: new Uint8Array(8 * MIB) });
  const served = async (name, method, finish) => {
    const request = requestFor(server.url, name, { token: alice, params: { file: id } });
    const response = await fetch(new Request(request, { method }));
    await finish(response);
    return response.ok;
  };
  const [read, drop] = [(response) => response.bytes(), (response) => response.body?.cancel()];
  const endings = [["downloadFile", "GET", read], ["downloadFile", "GET", drop], ["downloadFile", "HEAD", drop]];
  for (const ending of [...endings, ["events", "GET", drop], ["events", "HEAD", drop]]) {
    for (let count = 0; count < 4; count++) await until(() => served(...ending));
  }
});

Deno.test("the bodies that one user has under way are limited", async () => {
  await using scene = await twoUsers({ quotas: { user: { ...QUOTAS.user, bufferedBytes: 100_000 } } });
  const { server, alice } = scene;
  const padded = (bytes) => server.call("submit", { token: alice, body: '{"unmanaged":true}'.padEnd(bytes) });
  await refused(padded(200_000), "rate-limited", /large bodies/);
  for (let count = 0; count < 3; count++) await padded(90_000);
});

Deno.test("past 20,000 open requests only nodes and administrators are served", () => {
  const throttle = new Throttle(systemClock, QUOTAS);
  const tickets = many(20_000, (at) => throttle.admit("user", `user ${at % 100}`));
  for (const quota of ["user", "tasks", "public", "stranger"]) {
    assert.throws(() => throttle.admit(quota, "late"), /the server has 20000 requests open/);
  }
  for (const quota of ["node", "admin"]) throttle.admit(quota, "late").release();
  tickets[0].release();
  throttle.admit("user", "late");
});

Deno.test("50,000 tokens are stored at most, and an expired one makes room", async () => {
  await using server = await startTestServer();
  const put = (engine, id, expiresAt?) => engine.table(TOKENS).put(id, { id, kind: "viewer", expiresAt });
  await server.store.write((engine) => void many(49_999, (at) => put(engine, `t${at}`)));
  await server.tokenFor({ kind: "viewer" });
  await refused(server.tokenFor({ kind: "viewer" }), "limit-exceeded", /50000/);
  await server.store.write((engine) => put(engine, "t0", 1));
  await server.tokenFor({ kind: "viewer" });
});

Deno.test("an application's outputs are limited, and a refused upload takes no place", async () => {
  const { outputsPerApplication } = LIMITS;
  Object.assign(LIMITS, { outputsPerApplication: 2 });
  using _ = { [Symbol.dispose]: () => Object.assign(LIMITS, { outputsPerApplication }) };
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  await Promise.all([submit(server), submit(server)]);
  const [first, second] = await node.start();
  const upload = ({ id, token }, path, body = "x") =>
    server.call("uploadOutput", { token, params: { container: id }, query: { path }, body });
  await upload(first, "a");
  await refused(upload(first, "b", new Uint8Array(64 * 2 ** 20 + 1)), "too-large");
  await upload(first, "b");
  await refused(upload(first, "c"), "limit-exceeded", /has 2 already/);
  await upload(second, "c");
});
