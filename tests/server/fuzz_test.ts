/** Each case takes a request that would succeed and spoils one part of it. FUZZ_SEED and FUZZ_CASES widen the search. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { QUOTAS } from "../../server/http/throttle.ts";
import { allRoutes } from "../../server/routes/mod.ts";
import { systemClock } from "../../sdk/clock.ts";
import { startTestServer } from "../support/server.ts";
import { keyOf, sampleFor, sendSample, startScene, textOf } from "./samples.ts";
import { joinNode, LAUNCH, submit } from "./scene.ts";

const SEED = Number(Deno.env.get("FUZZ_SEED") ?? 1);
const CASES = Number(Deno.env.get("FUZZ_CASES") ?? 20);
const HANG_MS = 20_000;

const NASTY_TEXT = [
  ...[
    "",
    " ",
    "\0",
    "\n",
    "__proto__",
    "constructor",
    "toString",
    "..",
    "../..",
    "%",
    "%00",
    "%2F",
    "*",
    "root",
    "root.",
  ],
  ...[
    "-1",
    "0",
    "1e309",
    "NaN",
    "9".repeat(30),
    "\ud800",
    "队列",
    "<a>&b;",
    "${a}",
    "(".repeat(3000),
    "x".repeat(70_000),
  ],
  ...["application_1_1", "container_1_1_1_1", "n2", "spare", "other", "KILLED", "AND(", "[memory=1]", "2w"],
];
const NASTY_VALUES = [
  null,
  true,
  0,
  -1,
  0.5,
  2 ** 31,
  2 ** 53 - 1,
  1e300,
  [],
  [[]],
  [null],
  {},
  JSON.parse('{"__proto__":{"a":1}}'),
];

const text = fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...NASTY_TEXT) }, fc.string({ unit: "binary" }));
const spoiler = fc.record({
  part: fc.nat(),
  place: fc.nat(),
  text,
  value: fc.oneof(text, fc.constantFrom(...NASTY_VALUES, undefined), fc.integer(), fc.jsonValue({ maxDepth: 3 })),
  bytes: fc.uint8Array(),
  caller: fc.nat(),
});

function placesIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, inner]) => placesIn(inner, [...path, key]))];
}

function changed(value, [key, ...rest], change) {
  if (key === undefined) return change(value);
  return Object.assign(structuredClone(value), { [key]: changed(value[key], rest, change) });
}

function spoil(route, sample, { part, place, text, value, bytes }) {
  const pick = (items) => items[place % items.length];
  const params = Array.from(route.path.matchAll(/:(\w+)/g), ([, name]) => name);
  const escaped = place % 2 === 0 ? text.replace(/[?#]/g, "") : encodeURIComponent(text.toWellFormed());
  const body = typeof sample.body === "string" ? sample.body : JSON.stringify(sample.body ?? {});
  const cut = place % (body.length + 1);
  const atPlace = (change) => ({ body: changed(sample.body, pick(placesIn(sample.body)), change) });
  const header = () => ({
    [pick(["accept", "content-type", "cookie", "last-event-id", "authorization"])]: escaped.replace(/[^ -~]/g, ""),
  });
  const ways = [
    () => ({ query: { ...sample.query, [pick([...Object.keys(sample.query ?? {}), "limit", "user.name"])]: text } }),
    () => ({ headers: header() }),
    params.length > 0 && (() => ({ params: { ...sample.params, [pick(params)]: escaped } })),
    ...route.method === "GET" ? [] : [
      () => ({ body: place % 2 === 0 ? bytes : body.slice(0, cut) }),
      () => ({ body: body.slice(0, cut) + text + body.slice(cut) }),
    ],
    ...typeof sample.body !== "object" ? [] : [
      () => atPlace(() => value),
      () => atPlace(() => value),
      () =>
        atPlace((old) => typeof old === "string" ? text : typeof old === "number" ? NASTY_VALUES[2 + part % 6] : old),
      () => atPlace((old) => old?.constructor === Object ? { ...old, [text]: value } : [old, old]),
    ],
  ].filter(Boolean);
  return { ...sample, ...ways[part % ways.length]() };
}

async function withinTime(work, what) {
  const hung = Promise.withResolvers();
  const timer = setTimeout(() => hung.reject(new Error(`It hangs: ${what}`)), HANG_MS);
  return await Promise.race([work, hung.promise]).finally(() => clearTimeout(timer));
}

Deno.test("spoilt requests to every route get no 500 and no hang, and a refusal changes nothing", async () => {
  const unlimited = Object.fromEntries(
    Object.keys(QUOTAS).map((name) => [name, { ...QUOTAS.admin, requestsPerSecond: 1e9 }]),
  );
  // With the clock stopped no timer of the engine fires, so only a request can cause a commit.
  const options = { quotas: unlimited, clock: { ...systemClock, nowMs: () => 0 } };
  const statuses = new Set();
  let scene = await startScene(options);
  for (const [number, route] of allRoutes.entries()) {
    const { sequence: untouched } = scene.server.store;
    for (const spoilt of fc.sample(spoiler, { seed: SEED * 1000 + number, numRuns: CASES })) {
      const { store } = scene.server;
      const { sequence } = store;
      const callers = Object.values(scene.tokens);
      const token = callers[spoilt.caller % (4 * callers.length)] ?? scene.tokens.admin;
      const request = { ...spoil(route, sampleFor(scene, route), spoilt), token };
      const what = `${keyOf(route)} with seed ${SEED}: ${
        JSON.stringify({ ...request, token: undefined }).slice(0, 2000)
      }`;
      const response = await withinTime(sendSample(scene, route, request), what);
      const reply = await withinTime(textOf(response), what);
      statuses.add(response.status);
      assert.ok(response.status < 500, `${what} gave ${reply} ${scene.server.faults[0]?.cause}`);
      if (response.status >= 400) assert.equal(store.sequence, sequence, `${what} was refused, yet committed`);
    }
    if (scene.server.store.sequence === untouched) continue;
    assert.deepEqual(await scene.server.store.read((engine) => engine.audit()), [], keyOf(route));
    await scene.server.close();
    scene = await startScene(options);
  }
  await scene.server.close();
  for (const status of [200, 400, 401, 403, 404]) assert.ok(statuses.has(status), `no case got ${status}`);
  assert.equal({}.a, undefined);
});

Deno.test("any placement constraint is scheduled or refused", async () => {
  await using server = await startTestServer();
  await joinNode(server, "n1", { attributes: { os: "linux" } });
  const words = [
    "AND(",
    "OR(",
    ")",
    ":",
    ",",
    "IN",
    "notin",
    "CARDINALITY",
    "NODE",
    "rack",
    "db",
    "all/db",
    "os=linux",
  ];
  const valid = ["NOTIN,NODE,db", "CARDINALITY,RACK,db,0,2", "AND(IN,NODE,db:os!=mac)", "OR(os=linux:NOTIN,RACK,db)"];
  const word = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...words, "!=", "0", "2") }, text);
  const spliced = fc.tuple(fc.constantFrom(...valid), fc.nat(30), fc.nat(3), word)
    .map(([whole, at, length, part]) => whole.slice(0, at) + part + whole.slice(at + length));
  const constraints = fc.oneof(spliced, fc.array(word).map((parts) => parts.join("")));
  const outcomes = new Set();
  for (const constraint of [...valid, ...fc.sample(constraints, { seed: SEED, numRuns: 10 * CASES })]) {
    const asks = [{ constraint, tags: ["db"], memoryMb: 32, count: 2, launch: LAUNCH }];
    const outcome = await submit(server, { asks }).then(
      (params) => server.call("killApplication", { params }).then(() => "accepted"),
      (error) => error.code,
    );
    assert.ok(outcome === "accepted" || outcome === "invalid-request", `${constraint}: ${outcome}`);
    outcomes.add(outcome);
  }
  assert.equal(outcomes.size, 2);
  assert.deepEqual(await server.store.read((engine) => engine.audit()), []);
});
