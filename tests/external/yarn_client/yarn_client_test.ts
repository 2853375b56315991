/** Hadoop's own tools against a real server and agent. Needs python3 with venv, curl, and PyPI on the first run. */
import assert from "node:assert/strict";
import { restOf } from "../../hadoop/rest.ts";
import { startPool, until } from "../../../harness/pool.ts";

const CAPACITY = "yarn.scheduler.capacity";
const CACHE = Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`;
const ENVIRONMENT = `${CACHE}/heddle/yarn-client`;

const CONFIG = {
  [`${CAPACITY}.root.queues`]: "dev,test",
  [`${CAPACITY}.root.dev.capacity`]: 60,
  [`${CAPACITY}.root.test.capacity`]: 40,
  [`${CAPACITY}.xxx`]: "to be deleted",
  "yarn.cluster.max-application-priority": 10,
};

async function run(program, args, env = {}) {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, env }).output();
  assert.ok(success, `${program} failed: ${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout);
}

const python = (args, env?) => run(`${ENVIRONMENT}/bin/python`, args, env);

await run("python3", ["-m", "venv", ENVIRONMENT]);
await python(["-m", "pip", "install", "--quiet", "-r", `${import.meta.dirname}/requirements.txt`]);

const CHANGE = `
{
  "global-updates": [
    {
      "entry": [{
        "key":"${CAPACITY}.maximum-am-resource-percent",
        "value":"0.2"
      },{
        "key":"${CAPACITY}.xxx"
      }]
    }
  ]
}`;

for (const auth of ["token", "simple"]) {
  Deno.test(`with --auth ${auth}`, async (t) => {
    await using pool = await startPool({ config: CONFIG, serverArgs: ["--auth", auth] });
    const token = auth === "token" ? pool.token : "";

    await t.step("yarn-api-client reads the cluster, submits, moves, kills and edits a queue", async () => {
      const printed = await python([`${import.meta.dirname}/session.py`, pool.url], { HEDDLE_TOKEN: token });
      const [greeter, killedContainer] = printed.trim().split(" ");
      assert.match((await pool.heddle("logs", greeter)).stdout, /你好 \$USER/);
      await until("the killed command to be gone", () => pool.pidsOf(killedContainer).length === 0);
    });

    await t.step("curl sets one property and deletes another, for good", async () => {
      const credential = token ? ["-H", `Authorization: Bearer ${token}`] : [];
      const url = `${pool.url}/ws/v1/cluster/scheduler-conf`;
      const args = ["-X", "PUT", "-H", "Content-type: application/json", url, "-d", CHANGE, ...credential];
      assert.match(await run("curl", args), /successfully applied/);
      await pool.server.kill();
      await pool.startServer();
      const rest = restOf(pool, token || null);
      assert.equal((await rest.queues())["root.dev"].configuredMaxAMResourceLimit, 0.2);
      assert.deepEqual((await rest.ok("/scheduler-conf")).property.filter(({ name }) => name.endsWith("xxx")), []);
    });
  });
}
