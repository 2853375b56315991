/** Where a server keeps files and logs. The back end for S3 is in `../seaweed.ts`. */
import type { Pool } from "../pool.ts";

export interface BackEnd {
  /** For `heddle serve`. */
  serverArgs: string[];
  env: Record<string, string>;
  /** How many bytes it holds outside the database. */
  heldBytes?(pool: Pool): Promise<number>;
}

export async function bytesBelow(path: string): Promise<number> {
  const info = await Deno.stat(path).catch(() => undefined);
  if (!info?.isDirectory) return info?.size ?? 0;
  const names = await Array.fromAsync(Deno.readDir(path), ({ name }) => name).catch(() => []);
  return (await Promise.all(names.map((name) => bytesBelow(`${path}/${name}`)))).reduce((sum, each) => sum + each, 0);
}

export const KV = { name: "KV", make: (): BackEnd => ({ serverArgs: ["--storage", "kv"], env: {} }) };

export const FOLDER = {
  name: "a folder",
  make: (): BackEnd => ({ serverArgs: [], env: {}, heldBytes: (pool) => bytesBelow(`${pool.folder}/server/storage`) }),
};
