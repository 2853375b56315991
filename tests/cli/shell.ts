/** `heddle` in the test's own process, against a server in it too: a tenth of the cost of a process a command. */
import assert from "node:assert/strict";
import { main } from "../../cli/main.ts";

/** The real environment is shared with the test files that run beside this one, and stays as it is. */
async function withEnvironment(variables, run) {
  const { get } = Deno.env;
  Deno.env.get = (name) => name in variables ? variables[name] : get(name);
  try {
    return await run();
  } finally {
    Deno.env.get = get;
  }
}

export function shell({ url, token }) {
  async function heddle(...args) {
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      const decoder = new TextDecoder();
      const writeSync = (bytes) => (printed[name] += decoder.decode(bytes, { stream: true }), bytes.length);
      Object.assign(Deno[name], {
        writeSync,
        write: (bytes) => Promise.resolve(writeSync(bytes)),
        isTerminal: () => false,
      });
    }
    try {
      const code = await withEnvironment({ HEDDLE_URL: url, HEDDLE_TOKEN: token }, () => main(args));
      return { code, ...printed };
    } finally {
      for (const stream of [Deno.stdout, Deno.stderr]) {
        delete stream.writeSync, delete stream.write, delete stream.isTerminal;
      }
      Deno.exitCode = 0;
    }
  }
  /** What a command that must succeed prints. */
  heddle.text = async (...args) => {
    const { code, stdout, stderr } = await heddle(...args);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  heddle.json = async (...args) => JSON.parse(await heddle.text(...args, "--json"));
  /** Asserts that a command ends with this status, and says why. */
  heddle.fails = async (status, cause, ...args) => {
    const { code, stderr } = await heddle(...args);
    assert.match(stderr, cause);
    assert.equal(code, status);
  };
  return heddle;
}

const ROOT = "yarn.scheduler.capacity.root";

export const TWO_QUEUES = {
  [`${ROOT}.queues`]: "default,batch",
  [`${ROOT}.default.capacity`]: "25",
  [`${ROOT}.batch.capacity`]: "75",
};
