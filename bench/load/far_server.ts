/** Arguments: a database file, a configuration file and milliseconds. A server whose every KV call takes that much longer. */
import { setTimeout as sleep } from "node:timers/promises";
import { sourceOf } from "../../engine/config/files/sources.ts";
import { createHandler } from "../../server/handler.ts";
import { listen } from "../../server/http/listen.ts";
import { type Kv, openKv, Store } from "../../server/store/mod.ts";

const [database, config, delayMs] = Deno.args;
const near = await openKv(database);
const delayed =
  <Input extends unknown[], Output>(call: (...input: Input) => Promise<Output>) => async (...input: Input) => {
    await sleep(Number(delayMs));
    return await call(...input);
  };
const kv: Kv = { get: delayed(near.get), list: delayed(near.list), commit: delayed(near.commit), close: near.close };
const store = await Store.open({ kv, seed: sourceOf([{ name: config, text: await Deno.readTextFile(config) }]) });
const handler = createHandler({ store, adminToken: Deno.env.get("HEDDLE_ADMIN_TOKEN") });
console.log(listen(handler, "127.0.0.1", 0).url);
