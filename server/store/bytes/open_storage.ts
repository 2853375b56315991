import { Folder } from "./folder.ts";
import type { ObjectStorage } from "./object_bytes.ts";

/** A folder's path, `s3://BUCKET/PREFIX`, or `kv` for no storage beside the database. */
export async function openStorage(named = "kv"): Promise<ObjectStorage | undefined> {
  const location = named.trim();
  if (location.toLowerCase() === "kv") return undefined;
  if (/^s3:/i.test(location)) {
    const { Bucket } = await import("./bucket.ts");
    return new Bucket(location, (name) => Deno.env.get(name)?.trim() || undefined);
  }
  if (location === "" || /^[a-z][a-z\d+.-]+:\/\//i.test(location)) {
    throw new Error("Cannot use the storage: give a folder, s3://BUCKET/PREFIX or kv");
  }
  return new Folder(location);
}
