import assert from "node:assert/strict";
import { joinNode } from "../server/scene.ts";
import { startTestServer } from "../support/server.ts";
import { entriesOf, queueChange, restOf, TWO_QUEUES } from "./rest.ts";

const ODD_VALUES = [undefined, null, -1, 1e300, "", "__proto__", "\0", "x".repeat(5000), [[]], {}];

/** Reasons for waiting are noted in the scheduler's own time. */
const withoutReasons = (key, value) => key === "pastReasons" ? undefined : value;
const snapshotOf = (server) => server.store.read((engine) => JSON.stringify(engine.entries(), withoutReasons));

/** The value with each of its parts, in turn, replaced by each odd one. */
function* spoilt(value) {
  yield* ODD_VALUES;
  if (typeof value !== "object") return;
  for (const key in value) {
    for (const part of spoilt(value[key])) yield Object.assign(structuredClone(value), { [key]: part });
  }
}

Deno.test("a body with any part spoilt is taken or refused, and a refusal changes nothing", async () => {
  await using server = await startTestServer({ source: TWO_QUEUES });
  const rest = restOf(server);
  await joinNode(server, "n1");
  const app = `/apps/${await rest.submit({ queue: "a" })}`;
  const bodies = {
    [`PUT ${app}/queue`]: { queue: "b" },
    [`PUT ${app}/priority`]: { priority: 1 },
    [`PUT ${app}/timeout`]: { timeout: { type: "LIFETIME", expiryTime: "9999-12-31T23:59:59.000-2300" } },
    [`PUT ${app}/state`]: { state: "KILLED", diagnostics: "Enough" },
    "POST /add-node-labels": { nodeLabelInfo: { name: "gpu", exclusivity: true } },
    "POST /replace-node-to-labels": { nodeToLabels: { nodeId: "n1", labels: "gpu" } },
    "POST /apps": {
      "queue": "a",
      "application-id": undefined,
      "am-container-spec": { commands: { command: "true" }, environment: entriesOf({ A: "b" }) },
      "resource": { memory: 1024, resourceInformations: { resourceInformation: { name: "vcores", value: 1 } } },
    },
    "PUT /scheduler-conf": { "update-queue": queueChange("root.a", { capacity: 40 }), "remove-queue": undefined },
  };
  for (const [request, body] of Object.entries(bodies)) {
    for (const variant of spoilt(body)) {
      const before = await snapshotOf(server);
      const { status, text } = await rest.send(request, JSON.stringify(variant));
      assert.ok(status < 500, `${request} ${JSON.stringify(variant)}: ${text}`);
      if (status >= 400) assert.equal(await snapshotOf(server), before, `${request}: ${text}`);
    }
  }
  for (const path of ["/apps", "/scheduler", "/nodes", "/metrics"]) await rest.ok(path);
});

Deno.test("a change without a body is not reported as applied", async () => {
  await using server = await startTestServer({ source: TWO_QUEUES });
  for (const request of ["PUT /scheduler-conf", "POST /scheduler-conf/validate", "POST /add-node-labels"]) {
    await restOf(server).refused(400, /no body/, request, "\n");
  }
});
