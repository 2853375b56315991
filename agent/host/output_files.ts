import { LIMITS } from "../../protocol/limits.ts";
import { ifMissing, pathParts } from "../archive/paths.ts";
import type { OutputFile } from "../logic/host.ts";

/**
 * The plain files at or under `paths`. No link is followed. Where the agent is root and the container is not, `owner`
 * keeps it to that user's files, so that a link swapped in during the walk cannot make root read for them.
 */
export async function* outputFiles(
  workDirectory: string,
  paths: readonly string[],
  owner: number | undefined,
  passOver: (path: string, why: string) => void,
): AsyncGenerator<OutputFile> {
  const seen = new Set<string>();
  const inspect = (path: string): Promise<Deno.FileInfo | undefined> =>
    Deno.lstat(`${workDirectory}/${path}`).catch(ifMissing);

  async function read(path: string): Promise<Uint8Array> {
    using file = await Deno.open(`${workDirectory}/${path}`);
    const { uid, size, isFile } = await file.stat();
    if (!isFile || (owner !== undefined && uid !== owner)) throw new Error("it is not a file of the container's user");
    if (size > LIMITS.fileBytes) throw new Error(`it has ${size} bytes, and the limit is ${LIMITS.fileBytes}`);
    const bytes = new Uint8Array(size);
    let length = 0;
    while (length < size) {
      const count = await file.read(bytes.subarray(length));
      if (count === null) break;
      length += count;
    }
    return bytes.subarray(0, length);
  }

  async function* walk(parts: readonly string[]): AsyncGenerator<OutputFile> {
    const path = parts.join("/") || ".";
    if (seen.has(path)) return;
    seen.add(path);
    const info = await inspect(path);
    if (!info) passOver(path, "it does not exist");
    else if (info.isFile) yield { path, read: () => read(path) };
    else if (!info.isDirectory) passOver(path, "it is neither a plain file nor a folder");
    else {
      const names = await Array.fromAsync(Deno.readDir(`${workDirectory}/${path}`), ({ name }) => name);
      for (const name of names.sort()) yield* walk([...parts, name]);
    }
  }

  async function inRealFolders(parts: readonly string[]): Promise<boolean> {
    for (let depth = 1; depth < parts.length; depth++) {
      if (!(await inspect(parts.slice(0, depth).join("/")))?.isDirectory) return false;
    }
    return true;
  }

  for (const path of paths) {
    const parts = pathParts(path);
    if (await inRealFolders(parts)) yield* walk(parts);
    else passOver(path, "its folder does not exist, or is a link");
  }
}
