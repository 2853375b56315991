import { basename, join, resolve } from "node:path";
import { Destination } from "../../agent/archive/destination.ts";
import { pack } from "../../agent/archive/pack.ts";
import { pathParts } from "../../agent/archive/paths.ts";
import type { FileReference } from "../../engine/inputs.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { OutputInfo } from "../../protocol/mod.ts";
import type { Client } from "../../sdk/client.ts";
import { note } from "../output.ts";
import { Progress } from "../progress.ts";
import { counted, plain } from "../text.ts";

/** Stores a folder, whose contents become the work directory's, or a file, which appears there under its name. */
export async function sendPath(client: Client, path: string, exclude: readonly string[]): Promise<FileReference> {
  using progress = new Progress();
  if (Deno.stderr.isTerminal()) progress.show(`Sending ${path}`);
  try {
    const { isDirectory, isFile, size } = await Deno.stat(path);
    if (!isDirectory) {
      if (!isFile) throw new Error("it is neither a file nor a folder");
      if (size > LIMITS.fileBytes) throw new Error(`it has ${size} bytes, and the limit is ${LIMITS.fileBytes}`);
      return await client.upload(basename(path), await Deno.readFile(path));
    }
    const archive = await pack(resolve(path), {
      maxBytes: LIMITS.fileBytes,
      exclude,
      onLeftOut(name: string, why: string): void {
        progress.clear();
        note(`heddle: ${plain(join(path, name))} is not sent: ${why}.`);
      },
    });
    return await client.upload(".", await archive.bytes(), { unpack: true });
  } catch (error) {
    const cause = error instanceof Deno.errors.NotFound ? "it does not exist" : (error as Error).message;
    throw new Error(`Cannot send ${path}: ${cause}`);
  }
}

/** Of a task that ran more than once, only the last run's. */
async function finalOutputs(client: Client, application: string): Promise<OutputInfo[]> {
  const [outputs, containers] = await Promise.all([client.outputs(application), client.containers(application)]);
  const serial = (container: string): number => Number(container.slice(container.lastIndexOf("_") + 1));
  const last = new Map<number, number>();
  for (const { index, container } of [...outputs, ...containers.map(({ index, id }) => ({ index, container: id }))]) {
    last.set(index, Math.max(last.get(index) ?? 0, serial(container)));
  }
  return outputs.filter(({ index, container }) => last.get(index) === serial(container));
}

/** Brings outputs down into `folder`, or with several tasks into `folder/task-INDEX`. */
export async function saveOutputs(
  client: Client,
  application: string,
  { wanted, folder, count }: { wanted: readonly string[]; folder: string; count: number },
): Promise<void> {
  // A task can store any path, but may replace only the files that the user named.
  const roots = wanted.map(pathParts);
  const outputs = (await finalOutputs(client, application)).filter(({ path }) => {
    const parts = path.split("/");
    return roots.some((root) => root.every((part, depth) => parts[depth] === part));
  });
  if (outputs.length === 0) return;
  await Deno.mkdir(folder, { recursive: true });
  const destination = new Destination(folder);
  using progress = new Progress();
  for (const [done, { id, index, path }] of outputs.entries()) {
    if (Deno.stderr.isTerminal()) progress.show(`Saving outputs: ${done} of ${outputs.length}`);
    const target = count > 1 ? `task-${index}/${path}` : path;
    try {
      await destination.addFile(target, ReadableStream.from([await client.download(id)]));
    } catch (error) {
      throw new Error(`Cannot save ${plain(join(folder, target))}: ${(error as Error).message}`);
    }
  }
  progress.clear();
  note(`heddle: Saved ${counted(outputs.length, "file")} in ${plain(resolve(folder))}.`);
}
