/**
 * A back end gives `serverArgs` and `env` for `heddle serve`, and can say how many bytes it holds outside the database.
 * The one for S3 is in tests/external/s3.
 */
export async function bytesBelow(path: string): Promise<number> {
  const info = await Deno.stat(path).catch(() => undefined);
  if (!info?.isDirectory) return info?.size ?? 0;
  const names = await Array.fromAsync(Deno.readDir(path), ({ name }) => name).catch(() => []);
  return (await Promise.all(names.map((name) => bytesBelow(`${path}/${name}`)))).reduce((sum, each) => sum + each, 0);
}

export const KV = { name: "KV", make: () => ({ serverArgs: ["--storage", "kv"], env: {} }) };

export const FOLDER = {
  name: "a folder",
  make: () => ({ serverArgs: [], env: {}, heldBytes: (pool) => bytesBelow(`${pool.folder}/server/storage`) }),
};
