import assert from "node:assert/strict";
import { patient } from "../../sdk/inside.ts";
import { Client, HeddleError } from "../../sdk/mod.ts";
import { outage, refusal, scripted, silence } from "./scripted.ts";

Deno.test("plain HTTP is refused off loopback, unless it is allowed", () => {
  for (const host of ["pool.example", "10.0.0.1:8088", "127.0.0.1.pool.example", "localhost.example", "0.0.0.0"]) {
    assert.throws(() => new Client({ url: `http://${host}`, allowHttp: false }), { code: "bad-connection" });
    assert.equal(new Client({ url: `http://${host}/`, allowHttp: true }).url, `http://${host}`);
  }
  for (const url of ["http://localhost:1", "http://127.9.9.9", "http://[::1]:1", "https://pool.example/heddle"]) {
    assert.equal(new Client({ url, allowHttp: false }).url, url);
  }
});

Deno.test("an unusable address or token is refused without being quoted", () => {
  const urls = ["pool:8088/hush", "ftp://pool/hush", "https://me:hush@pool.example", "https://pool.example/#code=hush"];
  for (const options of [...urls.map((url) => ({ url })), { url: "https://pool.example", token: "hush\nmore" }]) {
    assert.throws(() => new Client(options), (error) => error.code === "bad-connection" && !/hush/.test(error.message));
  }
});

Deno.test("a token saved with a line end works, and names stay within their part of the URL", async () => {
  const { options, requests } = scripted(() => ({ applications: [] }), { token: " secret\r\n" });
  const client = new Client(options);
  await client.nodes.get("a/../b?c#d");
  await client.applications({ states: ["RUNNING", "FAILED"], search: "a&b=c", user: undefined, limit: 5 });
  assert.deepEqual(requests.map(({ url }) => url.split("/api/v1")[1]), [
    "/nodes/a%2F..%2Fb%3Fc%23d",
    "/applications?states=RUNNING%2CFAILED&search=a%26b%3Dc&limit=5",
  ]);
  assert.equal(requests[0].headers.authorization, "Bearer secret");
  for (const name of ["", ".", ".."]) await assert.rejects(client.nodes.remove(name), { code: "invalid-request" });
  assert.equal(requests.length, 2);
});

Deno.test("a submission rides out an outage, a lost reply, a proxy's error, 429 and 503 under one key", async () => {
  const replies = [
    outage,
    silence,
    () => new Response("<h1>Bad gateway</h1>", { status: 502 }),
    () => new Response('{"id": "cut sh'),
    () => refusal(429, "rate-limited", "slow down", { "retry-after": "7" }),
    () => refusal(503, "unavailable"),
    () => ({ id: "application_1_0001" }),
  ];
  const told = [];
  const { options, requests, timers, settle } = scripted((request) => replies[request.number](request), {
    retryForMs: 60_000,
    onRetry: (error) => told.push(error.code),
  });
  assert.equal((await settle(new Client(options).submit({ name: "x" }))).id, "application_1_0001");
  assert.deepEqual(told, ["unreachable", "unreachable", "unavailable", "unreachable", "rate-limited", "unavailable"]);
  assert.match(requests[0].body.key, /^[0-9a-f]{32}$/);
  assert.equal(new Set(requests.map(({ body }) => body.key)).size, 1);
  assert.ok(requests[5].atMs - requests[4].atMs >= 7000, "Retry-After is obeyed");
  assert.equal(timers.size, 0);
});

Deno.test("a refusal is typed, carries the server's reason, and is not tried again", async () => {
  const problems = [{ severity: "error", message: "sum is 120" }];
  const error = { code: "invalid-configuration", message: "Cannot apply", problems };
  const { options, requests } = scripted(() => Response.json({ error }, { status: 400 }));
  const call = new Client(options).config.apply({ changes: {} });
  await assert.rejects(call, HeddleError);
  await assert.rejects(call, { ...error, uncertain: false });
  assert.equal(requests.length, 1);
});

Deno.test("a server that never answered is given up on sooner than one that went away", async () => {
  const never = scripted(outage);
  await assert.rejects(never.settle(new Client(never.options).cluster()), {
    code: "unreachable",
    message: "Cannot reach http://127.0.0.1:1: connection refused",
  });
  assert.ok(never.clock.nowMs() >= 10_000 && never.clock.nowMs() < 13_000);

  const away = scripted(({ number, atMs }) => number > 0 && atMs < 60_000 ? outage() : { id: 1 });
  const client = new Client(away.options);
  await client.cluster();
  assert.deepEqual(await away.settle(client.cluster()), { id: 1 });
});

Deno.test("a fault that keeps coming back ends the call", async () => {
  const { options, requests, settle } = scripted(() => refusal(500, "internal"));
  await assert.rejects(settle(new Client(options).cluster()), { code: "internal" });
  assert.equal(requests.length, 4);
});

Deno.test("another program's replies are borne for ten seconds at a new address, and ten minutes at a proven one", async () => {
  const answers = [
    () => new Response("<html>"),
    () => new Response("no", { status: 404 }),
    () => refusal(403, "blocked-by-policy"),
    () => new Response(null, { status: 308, headers: { location: "https://pool.example/" } }),
  ];
  for (const answer of answers) {
    const wrong = scripted(answer);
    const call = new Client(wrong.options).cluster();
    await assert.rejects(wrong.settle(call), { code: "bad-connection", message: /not a reply of Heddle's/ });
    assert.ok(wrong.clock.nowMs() >= 10_000 && wrong.clock.nowMs() < 13_000);
    assert.ok(wrong.requests.every(({ redirect }) => redirect === "manual"));
  }
  const proven = scripted(({ number }) => number === 0 ? { id: 1 } : answers[number % answers.length]());
  const client = new Client(proven.options);
  await client.cluster();
  await assert.rejects(proven.settle(client.cluster()), { code: "unavailable" });
  assert.ok(proven.clock.nowMs() >= 600_000 && proven.clock.nowMs() < 603_000);
});

Deno.test("masters, tasks and agents outwait a proxy's replies even before their first answer", async () => {
  const { options, settle } = scripted(({ atMs }) => atMs < 900_000 ? new Response("no", { status: 404 }) : { id: 1 });
  assert.deepEqual(await settle(new Client(patient(options)).cluster()), { id: 1 });
});

Deno.test("a signal ends a call with its reason, in flight or between tries, and leaves no timer", async () => {
  for (const answer of [silence, outage]) {
    const { options, timers, settle, clock } = scripted(answer);
    const controller = new AbortController();
    const reason = new Error("enough");
    clock.timer(100, () => controller.abort(reason));
    await assert.rejects(settle(new Client(options).wait("x", controller)), (error) => error === reason);
    assert.equal(timers.size, 0);
  }
});

Deno.test("a removal whose first reply was lost succeeds, and one of nothing fails", async () => {
  const { options, settle } = scripted(({ number }) => number === 0 ? outage() : refusal(404, "not-found"));
  const client = new Client(options);
  await settle(client.tokens.revoke("1"));
  await assert.rejects(client.tokens.revoke("1"), { code: "not-found" });
});

Deno.test("a conflict after a lost reply says that the change may have been applied", async () => {
  const { options, settle } = scripted(({ number }) => number === 0 ? outage() : refusal(409, "conflict"));
  const apply = () => new Client(options).config.apply({ changes: {}, ifVersion: 1 });
  await assert.rejects(settle(apply()), { code: "conflict", uncertain: true, message: /may be that change/ });
  await assert.rejects(apply(), { uncertain: false, message: "conflict" });
});

Deno.test("the event stream resumes after the last whole event", async () => {
  const streams = [
    ['id: 1\ndata: {"type":"ready"}\n\n: alive\n\nid: 2\r\ndata: {"type":"con', 'fig"}\r\n\r\nid: 3\ndata: {"ty'],
    ['id: 3\ndata: {"type":"node"}\n\n'],
  ];
  const { options, requests, timers, settle } = scripted(({ number }) =>
    new Response(ReadableStream.from(streams[number]).pipeThrough(new TextEncoderStream()), {
      headers: { "content-type": "text/event-stream" },
    })
  );
  const seen = [];
  async function read() {
    for await (const { id, type } of new Client(options).events()) if (seen.push(`${id} ${type}`) === 3) break;
  }
  await settle(read());
  assert.deepEqual(seen, ["1 ready", "2 config", "3 node"]);
  assert.match(requests[1].url, /events\?after=2$/);
  assert.equal(timers.size, 0);
});
