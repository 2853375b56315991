import assert from "node:assert/strict";
import { ARCHIVE_INDEX } from "../../server/store/mod.ts";
import { joinNode, until } from "../server/scene.ts";
import { startTestServer } from "../support/server.ts";
import { restOf, TWO_QUEUES } from "./rest.ts";

const archived = (server, count) =>
  until(() => server.store.read((engine) => engine.table(ARCHIVE_INDEX).size === count));

function nextMillisecond() {
  const now = Date.now();
  return until(() => Date.now() > now);
}

Deno.test("every filter reaches live and archived applications", async () => {
  await using server = await startTestServer({ source: TWO_QUEUES, limits: { lingerMs: 0 } });
  const [rest, ann] = [restOf(server), restOf(server, await server.tokenFor({ kind: "user", user: "ann" }))];
  const node = await joinNode(server, "n1");
  const spark = { "application-type": "Spark", "application-tags": { tag: ["Nightly", "x"] } };
  const done = await ann.submit({ "application-name": "done", queue: "a", ...spark });
  await node.end((await node.start())[0]);
  await nextMillisecond();
  await rest.ok(
    `PUT /apps/${await rest.submit({ "application-name": "killed", queue: "b", "unmanaged-AM": true })}/state`,
    {
      state: "KILLED",
    },
  );
  await archived(server, 2);
  await nextMillisecond();
  const odd = '"},<b>\\\u2028中文';
  const running = await rest.submit({ "application-name": odd, queue: "a", ...spark });
  await node.start();
  const [{ finishedTime }, { startedTime }] = [await rest.app(done), await rest.app(running)];
  const expected = {
    "": [odd, "killed", "done"],
    "states=running,Finished": [odd, "done"],
    "states=KILLED&states=RUNNING": [odd, "killed"],
    "state=killed": ["killed"],
    "finalStatus=succeeded": ["done"],
    "finalStatus=UNDEFINED": [odd],
    "user=ann": ["done"],
    "queue=a": [odd, "done"],
    "queue=root.b": ["killed"],
    "queue=nowhere": [],
    "limit=2": [odd, "killed"],
    "limit=1&name=done": ["done"],
    [`name=${encodeURIComponent(odd)}`]: [odd],
    "applicationTypes=SPARK,tez": [odd, "done"],
    "applicationTags=NIGHTLY&user=ann": ["done"],
    [`startedTimeBegin=${startedTime}`]: [odd],
    [`startedTimeEnd=${startedTime - 1}`]: ["killed", "done"],
    "finishedTimeBegin=1": ["killed", "done"],
    [`finishedTimeBegin=1&finishedTimeEnd=${finishedTime}`]: ["done"],
  };
  for (const query in expected) assert.deepEqual(await rest.names(query), expected[query], query);
  for (
    const query of ["limit=0", "limit=x", "finalStatus=fine", "startedTimeBegin=2&startedTimeEnd=1", "deSelects=id"]
  ) {
    await rest.refused(400, new RegExp(query.split("=")[0]), `/apps?${query}`);
  }
  assert.equal("resourceInfo" in (await rest.ok("/apps?deSelects=resourceInfo")).apps.app[0], false);
  assert.deepEqual(
    (await rest.ok("/appstatistics?states=finished,killed&applicationTypes=spark")).appStatInfo.statItem,
    [
      { state: "FINISHED", type: "spark", count: 1 },
      { state: "KILLED", type: "spark", count: 0 },
    ],
  );
  const [{ appAttemptId }] = (await rest.ok(`/apps/${done}/appattempts`)).appAttempts.appAttempt;
  const { container } = await rest.ok(`/apps/${done}/appattempts/${appAttemptId}/containers`);
  assert.deepEqual(container.map(({ containerState, nodeId }) => [containerState, nodeId]), [["COMPLETE", "n1"]]);
});

Deno.test("commits go on while a long list is written, and one that is archived meanwhile is listed once", async () => {
  await using server = await startTestServer({ limits: { lingerMs: 0 } });
  const rest = restOf(server);
  const first = await rest.submit();
  await server.store.write((engine) => {
    for (let n = 1; n < 1500; n++) engine.applications.submit({ user: "u", master: {} });
  });
  const headers = { authorization: `Bearer ${server.adminToken}` };
  // Without a socket's buffers in between, the reply stands still until it is read.
  const response = await server.handler.fetch(new Request(`${server.url}/ws/v1/cluster/apps`, { headers }));
  await rest.ok(`PUT /apps/${first}/state`, { state: "KILLED" });
  await archived(server, 1);
  const { app } = (await response.json()).apps;
  assert.deepEqual([app.length, new Set(app.map(({ id }) => id)).size], [1500, 1500]);
  assert.deepEqual([app.at(-1).id, app.at(-1).state], [first, "KILLED"]);
});
