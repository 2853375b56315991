import { join } from "node:path";
import { checkSharedDatabase } from "./real_kv.ts";

Deno.test("three processes share one database file", async () => {
  const folder = await Deno.makeTempDir();
  try {
    await checkSharedDatabase(join(folder, "heddle.db"));
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
});
