/**
 * Real `heddle` processes in a temporary folder. Disposing of the pool ends each by its id, and whatever its agents left.
 *
 *     await using pool = await startPool({ agents: 2 });
 *     const { code, stdout } = await pool.heddle("run", "--", "echo", "hello");
 */
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Family } from "../agent/runtime/processes/family.ts";
import { FileJournal } from "../agent/host/file_journal.ts";
import { openProcessTable } from "../agent/runtime/processes/process_table.ts";
import { type Handle, markOf } from "../agent/runtime/supervisor/handle.ts";
import { Client } from "../sdk/client.ts";
import { Child, until } from "./child.ts";

export { Child, until };

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const ADMIN_TOKEN = "test-admin-token-0123456789abcdef0123456789";
const heddleIn = (root: string): string[] => [
  ...["run", "-A", "--quiet", "--frozen"],
  ...["--config", `${root}deno.json`, `${root}cli/main.ts`],
];
/** The arguments of Deno that make `heddle`. */
export const HEDDLE = heddleIn(ROOT);

export interface AgentSettings {
  /** Defaults to `node-1`, `node-2` and so on. An agent that is started again under its name has its old folder. */
  name?: string;
  /** Defaults to 4,096. */
  memoryMb?: number;
  /** Defaults to 4. */
  vcores?: number;
  args?: string[];
  env?: Record<string, string>;
}

export interface PoolSettings {
  /** How many, or each one's settings. Defaults to 1. */
  agents?: number | AgentSettings[];
  /** The properties of the first configuration. Without them the server has its own for a small pool. */
  config?: Record<string, string | number | boolean>;
  /** More flags for `heddle serve`. */
  serverArgs?: string[];
}

/** Deno's cache is found through HOME, which the pool replaces. */
function denoCache(): string {
  const caches = Deno.build.os === "darwin" ? "Library/Caches" : ".cache";
  return Deno.env.get("DENO_DIR") ?? `${Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/${caches}`}/deno`;
}

function toXml(properties: object): string {
  const escape = (value: unknown) => String(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const entries = Object.entries(properties).map(([name, value]) =>
    `<property><name>${escape(name)}</name><value>${escape(value)}</value></property>`
  );
  return `<configuration>\n${entries.join("\n")}\n</configuration>\n`;
}

export function isGone(pid: number): boolean {
  return openProcessTable().get(pid) === undefined;
}

const hasJournal = (folder: string) => existsSync(`${folder}/journal`);

export class Pool {
  readonly folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "heddle-pool-" }));
  readonly token = ADMIN_TOKEN;
  /** Set by `startServer`, or by a test that starts servers of its own. */
  url = "";
  server!: Child;
  readonly agents = new Map<string, Child>();
  #children: Child[] = [];
  #serverArgs: string[] = [];
  readonly #heddle: string[];

  /** `root` is the source tree whose `heddle` it runs, with a slash at the end. */
  constructor(root = ROOT) {
    this.#heddle = heddleIn(root);
  }

  /** The administrator's. */
  get client(): Client {
    return new Client({ url: this.url, token: this.token, retryForMs: 60_000 });
  }

  /** What a process needs to use this pool as its administrator, and to keep out of the real home folder. */
  get env(): Record<string, string> {
    return {
      HOME: this.folder,
      XDG_STATE_HOME: `${this.folder}/state`,
      DENO_DIR: denoCache(),
      NO_COLOR: "1",
      DENO_NO_UPDATE_CHECK: "1",
      HEDDLE_URL: this.url,
      HEDDLE_TOKEN: this.url && this.token,
    };
  }

  /** Starts any program, in the pool's folder and environment. */
  spawn(program: string, args: string[], env: Record<string, string> = {}): Child {
    const child = new Child(program, args, { cwd: this.folder, env: { ...this.env, ...env } });
    this.#children.push(child);
    return child;
  }

  /** Starts `heddle ARGS`. */
  start(args: string[], env?: Record<string, string>): Child {
    return this.spawn(Deno.execPath(), [...this.#heddle, ...args], env);
  }

  /** Runs `heddle ARGS` to its end. */
  heddle(...args: string[]) {
    return this.start(args).result();
  }

  /** After `pool.server.kill()`, starts it again on the same port and data. */
  async startServer(args = this.#serverArgs): Promise<Child> {
    this.#serverArgs = args;
    const port = this.url ? new URL(this.url).port : "0";
    const flags = ["--port", port, "--data", `${this.folder}/server`, ...args];
    this.server = this.start(["serve", ...flags], { HEDDLE_ADMIN_TOKEN: this.token });
    [this.url] = await this.server.printed(/http:\/\/[\w.]+:\d+(?=\D)/);
    return this.server;
  }

  agentFolder(name: string): string {
    return `${this.folder}/${name}`;
  }

  /** Resolves once the node has joined. */
  async startAgent(settings: AgentSettings = {}): Promise<Child> {
    const agent = this.spawnAgent(settings);
    await agent.printed(/has joined/);
    return agent;
  }

  spawnAgent(
    { name = `node-${this.agents.size + 1}`, memoryMb = 4096, vcores = 4, args = [], env }: AgentSettings,
  ): Child {
    const size = ["--memory-mb", String(memoryMb), "--vcores", String(vcores), "--max-disk-percent", "100"];
    const user = Deno.uid() === 0 ? ["--run-as", "root"] : [];
    const agent = this.start(
      ["agent", "--name", name, "--data", this.agentFolder(name), ...size, ...user, ...args],
      env,
    );
    this.agents.set(name, agent);
    return agent;
  }

  /** The pids of a container's processes, its supervising shell included. Empty once it is gone. */
  pidsOf(container: string): number[] {
    return this.#families().filter(({ id }) => id === container).flatMap(({ family }) =>
      family.members().map(({ pid }) => pid)
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#children.map((child) => child.kill()));
    for (const { family } of this.#families()) {
      await until("the containers to be gone", () => (family.signal("SIGKILL"), family.members().length === 0));
    }
    await Deno.remove(this.folder, { recursive: true });
  }

  #families(): { id: string; family: Family }[] {
    const table = openProcessTable();
    return Array.from(this.agents.keys(), (name) => this.agentFolder(name)).filter(hasJournal).flatMap((folder) =>
      new FileJournal(folder).entries().map(({ id, process }) => {
        const handle: Handle = JSON.parse(process!);
        return { id, family: new Family(table, handle, { mark: markOf(handle, `${folder}/containers/${id}`) }) };
      })
    );
  }
}

export async function startPool({ agents = 1, config, serverArgs = [] }: PoolSettings = {}): Promise<Pool> {
  const pool = new Pool();
  try {
    if (config) await Deno.writeTextFile(`${pool.folder}/config.xml`, toXml(config));
    await pool.startServer([...(config ? ["--config", `${pool.folder}/config.xml`] : []), ...serverArgs]);
    const settings = typeof agents === "number" ? Array.from({ length: agents }, () => ({})) : agents;
    await Promise.all(settings.map((each) => pool.startAgent(each)));
    return pool;
  } catch (error) {
    await pool[Symbol.asyncDispose]();
    throw error;
  }
}
