import assert from "node:assert/strict";
import { createHandler } from "../../server/handler.ts";
import { listen } from "../../server/http/listen.ts";
import { manualClock } from "../support/manual_clock.ts";
import { HEDDLE, Pool, until } from "../../harness/pool.ts";
import { ADMIN_TOKEN, callsTo, startTestServer } from "../support/server.ts";

const post = (token, framing) =>
  `POST /api/v1/applications HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n${framing}`;
const HEALTH = "GET /api/v1/health HTTP/1.1\r\nHost: localhost\r\n";

const halves = (token) => ({
  "nothing": "",
  "half the headers": HEALTH,
  "half a small body": post(token, "Content-Length: 100\r\n\r\n{"),
  "half a large body": post(token, "Content-Length: 100000\r\n\r\n{"),
  "half a chunked body": post(token, "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"),
  "half a stranger's body": post("unknown", "Content-Length: 100\r\n\r\n{"),
});

/** Sends `text`, and notes what comes back and whether the server hangs up. */
async function connect(url, text) {
  const socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
  const peer = { received: "", closed: false, send: (more) => socket.write(new TextEncoder().encode(more)) };
  if (text) await peer.send(text);
  const reading = (async () => {
    const buffer = new Uint8Array(4096);
    for (let count; (count = await socket.read(buffer).catch(() => null)) !== null;) {
      peer.received += new TextDecoder().decode(buffer.subarray(0, count));
    }
    peer.closed = true;
  })();
  return Object.assign(peer, { [Symbol.asyncDispose]: () => (socket.close(), reading) });
}

/** A second port on a test server's store, whose time limits go by a clock that the test moves. */
async function startClocked() {
  const inner = await startTestServer();
  const { clock, time, timers } = manualClock();
  const handler = createHandler({ store: inner.store, adminToken: ADMIN_TOKEN, clock, log() {} });
  const { url, stop } = listen(handler, "127.0.0.1", 0, { clock });
  const { call } = callsTo(url);
  /** A few round trips before and after let the server see what was sent, and the peers what it did. */
  const settle = async () => {
    for (let trips = 0; trips < 5; trips++) await call("cluster");
  };
  async function advance(ms) {
    await settle();
    for (const endMs = time.nowMs + ms; time.nowMs < endMs;) {
      time.nowMs += 250;
      for (const timer of [...timers]) if (timer.atMs <= time.nowMs && timers.delete(timer)) timer.callback();
    }
    await settle();
  }
  return { url, call, advance, [Symbol.asyncDispose]: () => stop().then(inner.close) };
}

Deno.test("half a request is borne for 15 seconds, and an unused connection for two minutes", async () => {
  await using server = await startClocked();
  await using stack = new AsyncDisposableStack();
  const peers = {};
  for (const [kind, text] of Object.entries(halves(ADMIN_TOKEN))) {
    peers[kind] = stack.use(await connect(server.url, text));
  }
  const second = stack.use(await connect(server.url, `${HEALTH}\r\n${HEALTH}`));
  const open = () => Object.keys(peers).filter((kind) => !peers[kind].closed);
  await server.advance(2000);
  await server.advance(12_000);
  await until("the stranger to be dropped", () => peers["half a stranger's body"].closed);
  assert.equal(open().length, 5);
  await server.advance(1500);
  await server.advance(1500);
  await until("the rest to be dropped", () => open().length === 0);
  assert.match(peers["half a small body"].received, /^HTTP\/1.1 503 .*arrives too slowly/s);
  await server.advance(100_000);
  assert.equal(second.closed, false);
  await server.advance(5000);
  await until("half a second request to be dropped", () => second.closed);
});

Deno.test("a trickle is cut off, while a slow body and a long reply go on", async () => {
  await using server = await startClocked();
  const headers = post(ADMIN_TOKEN, `Content-Length: ${100_000 + 18}\r\n\r\n`);
  await using trickle = await connect(server.url, headers);
  await using slow = await connect(server.url, headers);
  await using events = await connect(
    server.url,
    `GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${ADMIN_TOKEN}\r\n\r\n`,
  );
  for (let step = 0; step < 10; step++) {
    if (step < 2) await trickle.send(" ");
    await slow.send(" ".repeat(10_000));
    await server.advance(9000);
    if (step === 2) await until("the trickle to be dropped", () => trickle.closed);
  }
  await slow.send('{"unmanaged":true}');
  await until("the slow body to be answered", () => slow.received);
  assert.match(slow.received, /^HTTP\/1.1 200/);
  await server.advance(60_000);
  assert.equal(events.closed, false);
});

const PERMISSIONS = {
  "knows its limit": ["-A"],
  "has to find its limit": ["-RWNES", "--allow-run"],
};

for (const [knowledge, flags] of Object.entries(PERMISSIONS)) {
  Deno.test(`a server with 256 descriptors that ${knowledge} serves past 300 half requests`, async () => {
    await using pool = new Pool();
    const deno = [Deno.execPath(), ...HEDDLE.flatMap((word) => word === "-A" ? flags : word)];
    const args = ["-c", 'ulimit -n 256 && exec "$@"', "sh", ...deno, "serve", "--port", "0"];
    const server = pool.spawn("sh", args, { HEDDLE_ADMIN_TOKEN: pool.token });
    [pool.url] = await server.printed(/http:\/\/[\w.]+:\d+(?=\D)/);
    const texts = Object.values(halves(pool.token));
    {
      await using stack = new AsyncDisposableStack();
      for (let count = 0; count < 300; count++) stack.use(await connect(pool.url, texts[count % texts.length]));
      const { client } = pool;
      const file = await client.upload("note", new TextEncoder().encode("kept"));
      assert.equal(new TextDecoder().decode(await client.download(file.id)), "kept");
      await client.submit({ unmanaged: true });
    }
    assert.equal(JSON.parse((await pool.heddle("apps", "--json")).stdout).length, 1);
    const { code, stderr } = await server.kill("SIGTERM");
    assert.match(stderr, /Cannot take more connections for now/);
    assert.equal(code, 0);
  });
}

Deno.test("where Deno names the address to serve on, as on Deno Deploy, the server is found there", async () => {
  await using pool = new Pool();
  const path = `${pool.folder}/socket`;
  const server = pool.start(["serve", "--port", "0"], { DENO_SERVE_ADDRESS: `unix:${path}` });
  await server.printed(/is ready/);
  using client = Deno.createHttpClient({ proxy: { transport: "unix", path } });
  assert.deepEqual(await (await fetch("http://localhost/api/v1/health", { client })).json(), { ok: true });
});
