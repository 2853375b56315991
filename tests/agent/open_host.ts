import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { LocalHost } from "../../agent/host/local_host.ts";
import { until } from "../../harness/child.ts";
import { temporaryFolder } from "./folder.ts";

export const NEVER = new AbortController().signal;

/** Stands for the server's files: `{ text, ...attributes }` by id. A file that is not listed holds its id. */
export function sourceOf(files = {}) {
  return {
    describe(id) {
      const { text = id, ...attributes } = files[id] ?? {};
      return Promise.resolve({ id, sizeBytes: text.length, ...attributes });
    },
    async *read({ id }) {
      yield new TextEncoder().encode(files[id]?.text ?? id);
    },
  };
}

/** All that a spool holds now. */
export function held(spool): Buffer {
  const { start, end } = spool.extent();
  const pieces = [];
  for (let offset = start; offset < end; offset += pieces.at(-1).length) {
    pieces.push(spool.read(offset, end - offset));
    assert.notEqual(pieces.at(-1).length, 0);
  }
  return Buffer.concat(pieces);
}

export const textOf = (process, stream = "stdout") => String(held(process.logs[stream]));

/** Ends a container as the agent does once its command has exited, and gives the status. */
export async function finish(process): Promise<number | undefined> {
  const code = await process.exited;
  await until("the end", () => !process.remains() || process.signal("SIGKILL"));
  await process.drain();
  return code;
}

const SETTINGS = {
  ...{ passEnv: [], keepWorkMs: 1e9, maxDiskPercent: 100, warn: assert.fail },
  ...{
    trustsAll: false,
    share: [],
    shareReadOnly: [],
    hide: [],
    capCpu: false,
    processesPerVcore: 1024,
    resources: {},
  },
};
const PROGRAM = {
  application: "a",
  user: "ann",
  owner: true,
  variables: {},
  files: [],
  hasResults: false,
  gpus: [],
  size: { memoryMb: 1024, vcores: 1 },
};

export async function openHost(settings = {}) {
  const folder = temporaryFolder();
  const all = { ...SETTINGS, dataDirectory: folder.path, ...settings };
  const host = await LocalHost.open(all);
  const processes = [];
  async function prepare(id, command, { source = sourceOf(), ...more } = {}) {
    const program = { ...PROGRAM, command, ...more };
    await host.prepare(id, program, source, NEVER);
    await host.runtime.prepare(id, program);
  }
  async function start(id, command, options?) {
    await prepare(id, command, options);
    const process = host.runtime.spawn(id, { HEDDLE_TOKEN: "the-secret" });
    processes.push(process);
    process.release();
    return process;
  }
  async function dispose() {
    for (const process of processes) {
      await until("the end", () => (process.destroy(), process.supervisor.family.members().length === 0));
      await process.drain();
    }
    await host.close();
    folder[Symbol.dispose]();
  }
  const sh = (id, script, options?) => start(id, ["sh", "-c", script], options);
  return { host, settings: all, path: folder.path, prepare, start, sh, [Symbol.asyncDispose]: dispose };
}
