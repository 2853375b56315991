/** What only real processes show. */
import assert from "node:assert/strict";
import { program } from "../../cli/parsing/commander.ts";
import { shellWord } from "../../cli/text.ts";
import { HEDDLE, Pool, startPool } from "../../harness/pool.ts";

const HEDDLE_IN_SHELL = [Deno.execPath(), ...HEDDLE].map(shellWord).join(" ");

Deno.test("help succeeds, wrong usage is 2, and no server is 1", async () => {
  await using sandbox = new Pool();
  const cases = [
    [["--help"], 0, /Operate a pool:/],
    [[], 2, /Usage: heddle/],
    [["aps"], 2, /Did you mean apps/],
    [["nodes", "drian", "n1"], 2, /unknown command 'drian'/],
    [["apps", "--limit", "many"], 2, /whole number/],
    [["apps"], 1, /start one with "heddle up"/],
  ];
  for (const [args, status, pattern] of cases) {
    const { code, stdout, stderr } = await sandbox.heddle(...args);
    assert.match(status === 0 ? stdout : stderr, pattern);
    assert.equal(code, status, args.join(" "));
  }
});

Deno.test("every command's help has examples", async () => {
  function check(command) {
    let help = "";
    command.configureOutput({ writeOut: (text) => help += text }).outputHelp();
    assert.match(help, /\nExamples:\n.*heddle/, command.name());
    command.commands.forEach(check);
  }
  check(await program());
});

Deno.test("commands find the local server, and the printed command adds a machine", async () => {
  await using pool = await startPool({ agents: 0 });
  const local = { HEDDLE_URL: "", HEDDLE_TOKEN: "" };
  const env = await pool.spawn("sh", ["-c", `eval "$(${HEDDLE_IN_SHELL} env)"; echo $HEDDLE_URL`], local).result();
  assert.equal(env.stdout, `${pool.url}\n`);
  const named = await pool.start(["apps"], { HEDDLE_TOKEN: "" }).result();
  assert.equal(named.code, 1, "the local token is not sent to an address that the user names");

  const events = pool.start(["events"], local);
  await events.printed(/ready/);
  const { stdout: command } = await pool.start(["nodes", "add", "w1"], local).result();
  const flags = `--data agent --max-disk-percent 100 ${Deno.uid() === 0 ? "--run-as root" : ""}`;
  pool.spawn("sh", ["-c", `exec env ${command.trim().replace(" heddle ", ` ${HEDDLE_IN_SHELL} `)} ${flags}`], local);
  await events.printed(/node +w1 RUNNING/);
});

Deno.test("a reader that has seen enough ends the command quietly", async () => {
  await using pool = await startPool();
  await pool.heddle("run", "--", "seq", "100000");
  const script = `{ ${HEDDLE_IN_SHELL} logs 1; echo $? >&2; } | head -n 1`;
  assert.deepEqual(await pool.spawn("sh", ["-c", script]).result(), { code: 0, stdout: "1\n", stderr: "0\n" });
});
