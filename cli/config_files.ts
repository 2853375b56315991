import { join } from "node:path";
import { CONFIG_LIMITS } from "../engine/config.ts";
import type { ConfigFile } from "../engine/mod.ts";

/** UTF-8 takes up to three bytes for what counts as one character. */
const MOST_BYTES = 3 * CONFIG_LIMITS.documentCharacters;

async function xmlFilesIn(folder: string): Promise<string[]> {
  const entries = await Array.fromAsync(Deno.readDir(folder));
  const names = entries.filter(({ name, isDirectory }) => !isDirectory && /^[^.].*\.xml$/i.test(name)).map(({ name }) =>
    name
  );
  if (names.length === 0) throw new Error("the folder has no .xml files");
  // Hadoop reads the site files first, so the scheduler's own file wins over them.
  const rank = (name: string): number => /-site\.xml$/i.test(name) ? 0 : 1;
  return names.sort().sort((a, b) => rank(a) - rank(b)).map((name) => join(folder, name));
}

async function load(path: string): Promise<ConfigFile[]> {
  const files: ConfigFile[] = [];
  let name = path;
  try {
    for (name of (await Deno.stat(path)).isDirectory ? await xmlFilesIn(path) : [path]) {
      if ((await Deno.stat(name)).size > MOST_BYTES) {
        throw new Error(`it is longer than ${CONFIG_LIMITS.documentCharacters} characters`);
      }
      files.push({ name, text: await Deno.readTextFile(name) });
    }
    return files;
  } catch (error) {
    const cause = error instanceof Deno.errors.NotFound ? "there is no such file or folder" : (error as Error).message;
    throw new Error(`Cannot read ${name}: ${cause}`, { cause: error });
  }
}

/** Reads configuration files, or the XML files of folders, in the order in which they are to be merged. */
export async function loadConfigFiles(paths: readonly string[]): Promise<ConfigFile[]> {
  return (await Promise.all(paths.map(load))).flat();
}
