import assert from "node:assert/strict";
import { ROOT } from "../../harness/pool.ts";
import { optionsFrom } from "../../server/environment.ts";

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const BUCKET = { HEDDLE_STORAGE: "s3://results/pool" };

Deno.test("without a bucket the limits fit the free tier, and old results leave room for new ones", () => {
  for (const variables of [{}, { HEDDLE_STORAGE: " KV " }, { HEDDLE_MAX_STORAGE: " " }]) {
    const { fileBytes, totalFileBytes, ownerFileBytes, archivedBlobBytes } = optionsFrom(variables).limits;
    assert.deepEqual([fileBytes, ownerFileBytes, totalFileBytes], [16 * MIB, 128 * MIB, 256 * MIB]);
    assert.equal(archivedBlobBytes, 32 * MIB);
  }
  assert.equal(optionsFrom(BUCKET).limits.fileBytes, 64 * GIB);
});

Deno.test("each limit comes from its variable, as people write it", () => {
  const { limits, requestsPerSecond } = optionsFrom({
    HEDDLE_MAX_FILE: " 1 GB\r\n",
    HEDDLE_MAX_LOG: "2m",
    HEDDLE_MAX_USER_STORAGE: "3GiB",
    HEDDLE_MAX_STORAGE: "4G",
    HEDDLE_KEEP_APPLICATIONS: "0",
    HEDDLE_KEEP_FOR: "2H",
    HEDDLE_LOG_WAIT: "0",
    HEDDLE_REQUESTS_PER_SECOND: "50",
  });
  const sizes = [limits.fileBytes, limits.logBytes, limits.ownerFileBytes, limits.totalFileBytes];
  assert.deepEqual(sizes, [GIB, 2 * MIB, 3 * GIB, 4 * GIB]);
  const others = [limits.archivedApplications, limits.resultLifetimeMs, limits.logWaitMs, requestsPerSecond];
  assert.deepEqual(others, [0, 7_200_000, 0, 50]);
  assert.equal(optionsFrom({ HEDDLE_KEEP_RESULTS: "1d" }).limits.resultLifetimeMs, 86_400_000);
});

Deno.test("a bad value is refused with its variable's name, and so is a place that Deploy would lose", () => {
  for (
    const [name, value, advice] of [
      ["HEDDLE_MAX_FILE", "100", /with its unit/],
      ["HEDDLE_MAX_STORAGE", "-1G", /with its unit/],
      ["HEDDLE_KEEP_FOR", "a week", /with its unit/],
      ["HEDDLE_KEEP_APPLICATIONS", "1.5", /whole number/],
      ["HEDDLE_MAX_STORGE", "1G", /no such limit/],
      ["PORT", "70000", /to 65535/],
      ["HEDDLE_STORAGE", "my-bucket", /s3:/],
      ["HEDDLE_KV_URL", "pool.db", /assign a database/],
    ]
  ) {
    const refused = ({ message }) => message.startsWith(`Cannot use ${name}`) && advice.test(message);
    assert.throws(() => optionsFrom({ DENO_DEPLOY: "true", [name]: value }), refused);
  }
  assert.equal(optionsFrom({ HEDDLE_STORAGE: "folder" }).storage, "folder");
});

Deno.test("Deploy's own configuration has the server's packages, at the versions that are tested", async () => {
  const read = (file) => JSON.parse(Deno.readTextFileSync(ROOT + file));
  const [all, own] = ["", "deploy/"].map((folder) => ({
    ...read(`${folder}deno.json`),
    ...read(`${folder}deno.lock`),
  }));
  // Only the command needs to load lazily.
  assert.deepEqual(own.unstable, all.unstable.filter((name) => name !== "lazy-dynamic-imports"));
  for (const part of ["imports", "npm"]) {
    for (const name in own[part]) assert.deepEqual(own[part][name], all[part][name], name);
  }
  const args = ["info", "--json", "--frozen", "--config", "deploy/deno.json", "deploy/main.ts"];
  const { stdout, success } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).output();
  const { modules } = JSON.parse(new TextDecoder().decode(stdout));
  const unresolved = modules.flatMap(({ dependencies = [] }) => dependencies).filter(({ code }) => code?.error);
  assert.deepEqual([success, unresolved], [true, []]);
});
