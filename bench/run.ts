import type { Scenario } from "../engine/simulation/scenario.ts";
import { type Child, type Pool, ROOT } from "../harness/pool.ts";
import { RELEASE, unpackRelease } from "./release.ts";
import { type Shape, SHAPES, shrunk, workload, type WorkloadName } from "./workloads.ts";

const HADOOP_PATIENCE_MS = 900_000;
export const PATIENCE_MS = 120_000;

/** The one line of JSON that a process prints. */
export async function outputOf<T>(child: Child, patienceMs = PATIENCE_MS): Promise<T> {
  const { code, stdout, stderr } = await child.result(patienceMs);
  if (code === 0) return JSON.parse(stdout);
  throw new Error(`Cannot use a process that ended with status ${code}: ${(stderr || stdout).trim().slice(-1000)}`);
}

/** Starts a script of this folder in a process of its own, so that no measurement inherits another's heap or JIT. */
export function startScript(pool: Pool, script: string, args: string[], env?: Record<string, string>): Child {
  const flags = ["-A", "--quiet", "--frozen", "--config", `${ROOT}deno.json`];
  return pool.spawn(Deno.execPath(), ["run", ...flags, `${ROOT}bench/${script}`, ...args], env);
}

/** What the rows of one run share. */
export class Run {
  readonly pool: Pool;
  readonly quick: boolean;
  /** The peers that did not run, each with the reason. */
  readonly absent = new Map<string, string>();
  #release: Promise<string | undefined> | undefined;
  readonly #hadoopRates = new Map<WorkloadName, number | undefined>();

  constructor(pool: Pool, quick: boolean, hadoop: boolean) {
    this.pool = pool;
    this.quick = quick;
    if (!hadoop || quick) this.absent.set("Hadoop", "it was not asked for");
  }

  shape(name: WorkloadName): Shape {
    return this.quick ? shrunk(SHAPES[name]) : SHAPES[name];
  }

  async save(name: string, scenario: Scenario): Promise<string> {
    const path = `${this.pool.folder}/${name}.json`;
    await Deno.writeTextFile(path, JSON.stringify(scenario));
    return path;
  }

  /** What `measure` gives for the last release, whose source tree it is handed for `new Pool(root)`. */
  async onRelease<T>(measure: (root: string) => Promise<T>): Promise<T | undefined> {
    const root = await (this.#release ??= unpackRelease(this.pool));
    if (root !== undefined) return await measure(root);
    this.absent.set(RELEASE.name, `it needs git, and commit ${RELEASE.commit} in this clone`);
    return undefined;
  }

  /** Hadoop's allocations a second, measured once in this run. */
  async hadoopRate(name: WorkloadName): Promise<number | undefined> {
    if (!this.#hadoopRates.has(name)) this.#hadoopRates.set(name, await this.#playOnHadoop(name));
    return this.#hadoopRates.get(name);
  }

  async #playOnHadoop(name: WorkloadName): Promise<number | undefined> {
    if (this.absent.has("Hadoop")) return undefined;
    const file = await this.save(name, workload(this.shape(name)));
    // The peer keeps its build in the real home folder.
    const env = { HOME: Deno.env.get("HOME") ?? "", PEER_RUNS: name === "wide" ? "1" : "3" };
    const peer = this.pool.spawn(`${ROOT}peer/peer`, ["bench", file], env);
    if ((await peer.result(HADOOP_PATIENCE_MS)).code === 127) {
      this.absent.set("Hadoop", "it needs Java 17 and Maven");
      return undefined;
    }
    const { perSecond, error } = await outputOf<{ perSecond: number; error?: string }>(peer);
    if (error) throw new Error(`Cannot play ${name} on Hadoop: ${error}`);
    return perSecond;
  }
}
