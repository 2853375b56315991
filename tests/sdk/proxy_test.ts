import assert from "node:assert/strict";
import { Client } from "../../sdk/mod.ts";
import { startPool, until } from "../../harness/pool.ts";
import { startTestServer } from "../support/server.ts";

/** Passes requests on to `target`, except those that its `intercept` answers. */
function startProxy(target) {
  const ending = new AbortController();
  const proxy = { intercept: () => undefined, intercepted: 0 };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const body = request.body && await request.bytes().catch(() => null);
    const forward = async () => {
      const reply = await fetch(target + pathname + search, { method, headers, body, signal: ending.signal });
      return new Response(await reply.bytes(), reply);
    };
    const own = proxy.intercept(forward);
    if (own) proxy.intercepted++;
    return await Promise.resolve(own ?? forward()).catch(() => new Response("gone", { status: 502 }));
  });
  return Object.assign(proxy, {
    url: `http://127.0.0.1:${server.addr.port}`,
    [Symbol.asyncDispose]: () => (ending.abort(), server.shutdown()),
  });
}

const page = (status) => () => new Response("<html>Oops</html>", { status, headers: { "content-type": "text/html" } });
const json = (status, body) => () => Response.json(body, { status });

const FOREIGN = {
  "404": page(404),
  "403": page(403),
  "401": page(401),
  "500": page(500),
  "502": page(502),
  "a redirect": () => new Response(null, { status: 302, headers: { location: "/sign-in" } }),
  "an empty reply": () => new Response(null, { status: 204 }),
  "a page with 200": page(200),
  "foreign JSON with 200": json(200, { status: "maintenance" }),
  "an error of another shape": json(404, { error: "no route" }),
  "an error with a foreign code": json(403, { error: { code: "waf-block", message: "blocked" } }),
  "an error that looks like the server's": json(404, { error: { code: "not-found", message: "no such upstream" } }),
  "a body cut short": async (forward) => {
    const reply = await forward();
    return new Response((await reply.text()).slice(0, 20), { headers: without(reply.headers, "content-length") });
  },
};

const without = (headers, name) => [...headers].filter(([key]) => key !== name);

Deno.test("whatever a proxy answers in the server's place, the call is tried again", async () => {
  await using server = await startTestServer();
  await using proxy = startProxy(server.url);
  const { id } = await server.call("cluster");
  for (const [kind, answer] of Object.entries(FOREIGN)) {
    const client = new Client({ url: proxy.url, token: server.adminToken });
    for (const call of ["first", "later"]) {
      proxy.intercepted = 0;
      proxy.intercept = (forward) => proxy.intercepted === 0 ? answer(forward) : undefined;
      const cluster = await client.cluster();
      assert.deepEqual([cluster.id, cluster.version.length > 0, proxy.intercepted], [id, true, 1], `${kind}, ${call}`);
    }
  }
});

Deno.test("the server's own refusal, and a proxy's limit on size, end the call at once", async () => {
  await using server = await startTestServer();
  await using proxy = startProxy(server.url);
  const client = new Client({ url: proxy.url, token: server.adminToken, onRetry: assert.ifError });
  await assert.rejects(client.nodes.get("nowhere"), { code: "not-found" });
  proxy.intercept = page(413);
  await assert.rejects(client.submit({ unmanaged: true }), {
    code: "too-large",
    message: /a proxy at .* answered 413/,
  });
});

Deno.test("a command that is pointed at another program fails, and says so", async () => {
  await using pool = await startPool({ agents: 0 });
  await using proxy = startProxy(pool.url);
  proxy.intercept = FOREIGN["foreign JSON with 200"];
  const { code, stdout, stderr } = await pool.start(["apps"], { HEDDLE_URL: proxy.url }).result();
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /answered 200, which is not a reply of Heddle's\. Check the address/);
});

Deno.test("a task's log stays whole across a second of 404s to its agent and its reader", async () => {
  await using pool = await startPool({ agents: 0 });
  await using proxy = startProxy(pool.url);
  const env = { HEDDLE_URL: proxy.url };
  await pool.startAgent({ env });
  const script = `i=0; until [ -e ${pool.folder}/stop ]; do echo $i; i=$((i + 1)); sleep 0.02; done; echo "end $i"`;
  const run = pool.start(["run", "--", "sh", "-c", script], env);
  await run.printed(/^3$/m);
  proxy.intercept = page(404);
  const untilMs = performance.now() + 1000;
  await until("the outage to be felt", () => performance.now() > untilMs && proxy.intercepted >= 5);
  proxy.intercept = () => undefined;
  await Deno.writeTextFile(`${pool.folder}/stop`, "");
  const { code, stdout } = await run.result();
  const count = Number(/end (\d+)/.exec(stdout)?.[1]);
  assert.equal(stdout, `${Array.from({ length: count }, (_, line) => `${line}\n`).join("")}end ${count}\n`);
  assert.equal(code, 0);
});
