import assert from "node:assert/strict";
import { Core } from "../../engine/core/core.ts";
import { shellLaunch } from "../../server/routes/hadoop/shell_launch.ts";
import { ARCHIVE_INDEX } from "../../server/store/mod.ts";
import { joinNode, registerMaster, snapshotOf, until } from "../server/scene.ts";
import { startTestServer } from "../support/server.ts";
import { capacitySource, entriesOf, restOf, TWO_QUEUES } from "./rest.ts";

const KILL = { state: "KILLED" };
const outcome = ({ state, finalStatus }) => `${state} ${finalStatus}`;

Deno.test("a plain command runs once started and ends by its exit status", async () => {
  await using server = await startTestServer();
  const rest = restOf(server);
  const node = await joinNode(server, "n1");
  const good = await rest.submit();
  assert.equal(outcome(await rest.app(good)), "ACCEPTED UNDEFINED");
  const [container] = await node.start();
  assert.equal(outcome(await rest.app(good)), "RUNNING UNDEFINED");
  const timer = await server.store.read((engine) => {
    const core = new Core();
    core.apply(engine.entries());
    return core.state.applications.get(1).attempt.timer;
  });
  assert.equal(timer?.slot ?? -1, -1, "its silence has no deadline");
  await node.end(container);
  assert.equal(outcome(await rest.app(good)), "FINISHED SUCCEEDED");

  const bad = await rest.submit({ "max-app-attempts": 2 });
  for (const _ of [1, 2]) await node.end((await node.start())[0], 7);
  const app = await rest.app(bad);
  assert.equal(outcome(app), "FAILED FAILED");
  assert.match(app.diagnostics, /2 times.*status 7$/);
  assert.deepEqual(await server.store.read((engine) => engine.audit()), []);
});

Deno.test("a waiting application's diagnostics name the limit, until it starts", async () => {
  await using server = await startTestServer({
    source: capacitySource({ "root.queues": "a", "root.a.capacity": 100 }),
  });
  const rest = restOf(server);
  await rest.submit({ queue: "a" });
  const second = await rest.submit({ queue: "a" });
  assert.match((await rest.app(second)).diagnostics, /node/);
  const node = await joinNode(server, "n1", { memoryMb: 10240 });
  const [first] = await node.start();
  const [waiting] = (await rest.ok("/apps?states=accepted")).apps.app;
  assert.match(waiting.diagnostics, /maximum-am-resource-percent/);
  await node.end(first);
  await node.start();
  assert.equal((await rest.app(second)).diagnostics, "");
});

Deno.test("a command that registers is a master, which must finish its application itself", async () => {
  await using server = await startTestServer();
  const rest = restOf(server);
  const node = await joinNode(server, "n1");
  const application = await rest.submit({ "max-app-attempts": 1 });
  const [container] = await node.start();
  const { heartbeat } = await registerMaster(server, { application }, container.token);
  await heartbeat({ asks: [{ id: "tasks", revision: 1, count: 2 }], progress: 0.5 });
  const { runningContainers, progress } = await rest.app(application);
  assert.deepEqual([runningContainers, progress], [3, 50]);
  await node.end(container);
  assert.equal(outcome(await rest.app(application)), "FAILED FAILED");
});

Deno.test("a submission may be repeated by its owner, and a bad one changes nothing", async () => {
  await using server = await startTestServer({ limits: { lingerMs: 0 } });
  const [rest, other] = [restOf(server), restOf(server, await server.tokenFor({ kind: "user", user: "other" }))];
  const id = await rest.submit();
  await rest.ok(`PUT /apps/${id}/state`, KILL);
  await until(() => server.store.read((engine) => engine.table(ARCHIVE_INDEX).size === 1));
  const before = await snapshotOf(server);
  const commands = { command: "true" };
  const body = (fields) => ({ "am-container-spec": { commands }, ...fields });
  const spec = (fields) => ({ "am-container-spec": { commands, ...fields } });
  await rest.ok("POST /apps", body({ "application-id": id }));
  await other.refused(409, /exists/, "POST /apps", body({ "application-id": id }));
  await other.refused(403, /allow/, `PUT /apps/${id}/state`, KILL);
  await rest.refused(400, /not open/, "POST /apps", body({ "application-id": `${id}9` }));
  await rest.refused(400, /nowhere/, "POST /apps", body({ queue: "nowhere" }));
  await rest.refused(400, /Invalid resource request/, "POST /apps", body({ resource: { memory: 2 ** 30 } }));
  await rest.refused(400, /resource.memory/, "POST /apps", body({ resource: { memory: "much" } }));
  await rest.refused(400, /no command/, "POST /apps", {});
  await rest.refused(400, /HDFS/, "POST /apps", spec({ "local-resources": entriesOf({ jar: {} }) }));
  await rest.refused(400, /not a name/, "POST /apps", spec({ environment: entriesOf({ "A;B": "{{C}}" }) }));
  await rest.refused(400, /has ended/, `PUT /apps/${id}/queue`, { queue: "default" });
  await rest.refused(400, /only KILLED/, `PUT /apps/${id}/state`, { state: "RUNNING" });
  assert.equal(await snapshotOf(server), before);
});

Deno.test("placeholders are expanded, and the rest of a variable's value stays text", async () => {
  const { command: [program, ...args], env } = shellLaunch(
    ['echo "$PLAIN|$JOINED|{{HOME}}|<LOG_DIR>" 1><LOG_DIR>/Master.stdout;', "echo warned >><LOG_DIR>/stderr"],
    [["PLAIN", "$(id) 中文"], ["JOINED", '{{HOME}}<CPS>`id`"$(id)\\']],
  );
  const { stdout, stderr } = await new Deno.Command(program, {
    args,
    env: { ...env, HOME: "/h", HEDDLE_WORK_DIR: "/w" },
  }).output();
  assert.equal(new TextDecoder().decode(stdout), '$(id) 中文|/h:`id`"$(id)\\|/h|/w\n');
  assert.equal(new TextDecoder().decode(stderr), "warned\n");
});

Deno.test("an application is moved, reprioritised, given a lifetime and killed, with an audit entry each", async () => {
  await using server = await startTestServer({ source: TWO_QUEUES });
  const rest = restOf(server, await server.tokenFor({ kind: "user", user: "ann" }));
  const path = `/apps/${await rest.submit({ queue: "a" })}`;
  assert.deepEqual(await rest.ok(`PUT ${path}/queue/`, "<appqueue><queue>b</queue></appqueue>"), { queue: "root.b" });
  assert.deepEqual(await rest.ok(`PUT ${path}/priority`, { priority: "99" }), { priority: 10 });
  const expiring = (expiryTime) => ({ timeout: { type: "LIFETIME", expiryTime } });
  const { timeout } = await rest.ok(`PUT ${path}/timeout`, expiring("2090-12-05T22:51:00.104+0530"));
  assert.equal(timeout.expiryTime, "2090-12-05T17:21:00.104+0000");
  await rest.refused(400, /future/, `PUT ${path}/timeout`, expiring("2001-01-01T00:00:00.000+0000"));
  await rest.refused(400, /must look like/, `PUT ${path}/timeout`, expiring("soon"));
  const kill = async () => (await rest.send(`PUT ${path}/state`, { state: "killed", diagnostics: "Enough" })).status;
  assert.deepEqual([await kill(), await kill()], [202, 200]);
  assert.equal((await rest.ok(path)).app.diagnostics, "Killed by ann: Enough");
  const actions = (await server.call("audit")).entries.filter(({ actor }) => actor === "ann").map(({ action }) =>
    action
  );
  assert.deepEqual(actions, ["kill", "lifetime", "priority", "move"].map((deed) => `application.${deed}`));
});

Deno.test("a token goes as Bearer or as Basic's password, and user.name proves nothing", async () => {
  await using server = await startTestServer();
  const nobody = restOf(server, null);
  await nobody.refused(401, /token/, "/info?user.name=admin");
  const viewer = await server.tokenFor({ kind: "viewer" });
  const basic = { authorization: `Basic ${btoa(`any:${viewer}`)}` };
  assert.equal((await nobody.ok("/", undefined, basic)).clusterInfo.haState, "ACTIVE");
  await nobody.refused(403, /allow/, "POST /apps/new-application", undefined, basic);
  await nobody.refused(404, /route/, "/reservation/list", undefined, basic);
});

Deno.test("an id serves one application, even once the archive has dropped it", async () => {
  await using server = await startTestServer({ limits: { lingerMs: 0, archivedApplications: 0 } });
  const rest = restOf(server);
  const spare = (await rest.ok("POST /apps/new-application"))["application-id"];
  const used = await rest.submit();
  await rest.ok(`PUT /apps/${used}/state`, KILL);
  await until(async () => (await rest.send(`/apps/${used}`)).status === 404);
  const bob = restOf(server, await server.tokenFor({ kind: "user", user: "bob" }));
  await bob.refused(400, /not open/, "POST /apps", { "application-id": used, "unmanaged-AM": true });
  await bob.refused(400, /unknown queue/, "POST /apps", {
    "application-id": spare,
    "unmanaged-AM": true,
    "queue": "x",
  });
  await bob.ok("POST /apps", { "application-id": spare, "unmanaged-AM": true });
});
