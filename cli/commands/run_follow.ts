import type { ApplicationInfo, ContainerInfo } from "../../protocol/mod.ts";
import { type Client, hasEnded } from "../../sdk/client.ts";
import { note } from "../output.ts";
import { plain } from "../text.ts";
import type { TaskOutput } from "./run_output.ts";

const LOOK_MS = 1000;

function troubleOf({ index, node, end }: ContainerInfo): string | undefined {
  if (!end || end.cause === "killed") return undefined;
  const task = `Task ${index} on ${node}`;
  if (end.cause === "preempted") return `${task} was preempted, and will run again. ${end.diagnostics}`;
  if (end.cause === "node-lost" || end.cause === "expired") {
    return `${task} was lost, and will run again. ${end.diagnostics}`;
  }
  if (end.exitCode > 0) return `${task} exited with status ${end.exitCode}. ${end.diagnostics}`;
  return end.diagnostics ? `${task}: ${end.diagnostics}` : undefined;
}

/** Tells the user what the tasks' own output does not: why they wait, and how they ended badly. */
class Commentary {
  readonly #client: Client;
  #told = new Set<string>();
  #looked: ApplicationInfo | undefined;
  #reason: string | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  async update(application: ApplicationInfo): Promise<void> {
    if (application === this.#looked) return;
    this.#looked = application;
    const { id, waiting } = application;
    const ended = await this.#client.containers(id, { live: false });
    for (const container of ended) {
      const trouble = !this.#told.has(container.id) && troubleOf(container);
      if (trouble) note(`heddle: ${plain(trouble.trim())}`);
    }
    this.#told = new Set(ended.map((container) => container.id));

    if (!waiting || waiting.code === this.#reason) return;
    this.#reason = waiting.code;
    note(`heddle: ${id} is waiting. ${plain(waiting.text)}`);
    // A remedy is tried on a copy of the pool, which is worth it only for a job that is stuck.
    if (waiting.waitingHelps) return;
    const remedy = (await this.#client.explain(id)).reason?.remedy;
    if (remedy) note(`heddle: The smallest change that would start it: ${plain(remedy.text)}`);
  }
}

/** Streams an application's output, with remarks on standard error, up to its end. */
export async function follow(client: Client, id: string, output: TaskOutput): Promise<ApplicationInfo> {
  const commentary = new Commentary(client);
  let latest: ApplicationInfo | undefined;
  let updating: Promise<void> | undefined;
  const timer = setInterval(() => {
    if (!latest || hasEnded(latest)) return;
    // A remark that fails is no reason to stop following; the calls below meet the same fault.
    updating ??= commentary.update(latest).catch(() => {}).finally(() => updating = undefined);
  }, LOOK_MS);
  async function watch(): Promise<void> {
    for await (const application of client.watch(id)) latest = application;
  }
  async function stream(): Promise<void> {
    const passed = new Map<string, number>();
    for await (const piece of client.logs(id, { follow: true })) {
      const { container, stream, index, offset, data } = piece;
      const missing = offset - (passed.get(container + stream) ?? 0);
      if (missing > 0) {
        note(`heddle: Task ${index} wrote more than could be kept: ${missing} bytes of its ${stream} are left out.`);
      }
      passed.set(container + stream, offset + data.length);
      output.add(piece);
    }
    output.flush();
  }
  try {
    await Promise.all([watch(), stream()]);
  } finally {
    clearInterval(timer);
  }
  await updating;
  await commentary.update(latest!);
  return latest!;
}
