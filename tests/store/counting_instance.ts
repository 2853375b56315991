/** A process that adds to the counter of the store at a location, some number of times, and prints each result. */
import { openKv, Store } from "../../server/store/mod.ts";
import { increment } from "./pool.ts";

const [location, times] = Deno.args;
const kv = await openKv(location);
const store = await Store.open({ kv, limits: { snapshotAfterBytes: 1000 } });
const results = [];
while (results.length < Number(times)) results.push(await store.write(increment));
console.log(JSON.stringify(results));
await store.close();
kv.close();
