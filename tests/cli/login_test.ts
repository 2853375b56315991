import assert from "node:assert/strict";
import { HEDDLE, Pool } from "../../harness/pool.ts";
import { outlinesOf } from "../../cli/completion/outline.ts";
import { SCRIPTS } from "../../cli/completion/scripts.ts";
import { program } from "../../cli/parsing/commander.ts";
import { Client } from "../../sdk/mod.ts";
import { startTestServer } from "../support/server.ts";

const quoted = (words) => words.map((word) => `'${word}'`).join(" ");
const HEDDLE_FUNCTION = `heddle() { ${quoted([Deno.execPath(), ...HEDDLE])} "$@"; }`;

Deno.test("login keeps a token that works, for its owner and its address alone, until logout", async () => {
  await using home = new Pool();
  const server = await startTestServer();
  await using _ = { [Symbol.asyncDispose]: server.close };
  const { token } = await new Client({ url: server.url, token: server.adminToken }).tokens.create({
    kind: "user",
    user: "ada",
  });
  const sh = (script, env = {}) =>
    home.spawn("sh", ["-c", `${HEDDLE_FUNCTION}; ${script}`], { URL: server.url, TOKEN: token, ...env }).result();
  const file = `${home.folder}/state/heddle/login.json`;

  const wrong = await sh('echo heddle_wrong | heddle login "$URL"');
  assert.equal(wrong.code, 1);
  assert.throws(() => Deno.statSync(file), Deno.errors.NotFound);

  const saved = `printf '\\357\\273\\277\\r\\n %s \\r\\n' "$TOKEN"`;
  const first = await sh(`umask 0; ${saved} | heddle login "$URL/" && HEDDLE_URL=$URL/other heddle env`);
  assert.match(
    first.stdout,
    /^Logged in to http:\S+ as ada \(user\)\..*\nexport HEDDLE_URL=\S+ HEDDLE_TOKEN=''\n$/,
    first.stderr,
  );
  assert.equal(Deno.statSync(file).mode & 0o777, 0o600);

  const job = await sh("echo dropped | heddle run --detach -- cat && : | heddle run --detach -- cat");
  assert.equal(job.code, 0, job.stderr);
  assert.equal(job.stderr.match(/Tasks have no standard input/g).length, 1);

  const last = await sh("heddle logout && heddle status");
  assert.deepEqual([last.code, last.stdout], [1, "Logged out.\n"]);
  assert.match(last.stderr, /Cannot find a server/);
});

Deno.test("bash completes commands and flags, and leaves the rest to file names", async () => {
  const cases = {
    "lo": "login logout logs",
    "nodes dr": "drain",
    "nodes drain worker-1 --ti": "--timeout",
    "run --queue run --chec": "--checkpoint",
    "run --queue = a --cw": "--cwd",
    "tokens --j": "--json",
    "completion z": "zsh",
    "run --name --ch": "",
    "run -- --ch": "",
    "nodes drain dr": "",
  };
  const script = `${SCRIPTS.bash(outlinesOf(await program()))}
for line in ${quoted(Object.keys(cases))}; do
  COMP_WORDS=(heddle $line); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _heddle; echo "\${COMPREPLY[*]}"
done`;
  const { stdout, stderr } = await new Deno.Command("bash", { args: ["-c", script] }).output();
  const [said, complaint] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.deepEqual([said.split("\n").slice(0, -1), complaint], [Object.values(cases), ""]);
});
