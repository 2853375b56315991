/** A bucket in memory, reached over the same kind of link as the database in memory. */
import { Refusal } from "../../engine/values/errors.ts";
import type { Life } from "../../harness/virtual_time.ts";

export class MemoryBucket {
  readonly objects = new Map<string, Uint8Array>();
  /** Past this many bytes it is full. */
  capacityBytes = Infinity;

  get bytes(): number {
    return this.objects.values().reduce((sum, { length }) => sum + length, 0);
  }

  /** The names of the objects that hold files and logs, without the pool's own prefix. */
  get names(): string[] {
    return [...this.objects.keys()].map((name) => name.replace(/^[^/]+\//, "")).filter((name) => name !== "pool")
      .sort();
  }

  below(name: string): string[] {
    return [...this.objects.keys()].filter((each) => each.startsWith(`${name}/`)).sort();
  }
}

/** `link` says what becomes of each call, as for the database. `calls` counts them by kind. */
export function connectBucket(bucket: MemoryBucket, life: Life, link) {
  const calls = { put: 0, get: 0, delete: 0, list: 0 };
  const call = (kind, act) =>
    new Promise((resolve, reject) => {
      if (!life.alive) return;
      calls[kind]++;
      const { thereMs, backMs, fault } = link(kind === "put" || kind === "delete" ? "commit" : "get");
      const giveUp = life.after(30_000, () => reject(new Error("the bucket does not answer")));
      life.timeline.after(thereMs, () => {
        let answer;
        try {
          if (fault === "refused") throw new Error("the bucket refuses");
          const value = act();
          if (fault === "reported-failed") throw new Error("the connection broke");
          answer = () => resolve(value);
        } catch (error) {
          answer = () => reject(error);
        }
        if (backMs < Infinity) life.after(backMs, () => (giveUp(), answer()));
      });
    });
  return {
    calls,
    location: "memory",
    put: (name, bytes) =>
      call("put", () => {
        if (bucket.bytes + bytes.length > bucket.capacityBytes) {
          throw new Refusal("limit-exceeded", "Cannot store more: the server's disk is full");
        }
        bucket.objects.set(name, new Uint8Array(bytes));
      }),
    get: (name) => call("get", () => bucket.objects.get(name)),
    delete: (name) => call("delete", () => bucket.below(name).forEach((each) => bucket.objects.delete(each))),
    list: (name) =>
      call("list", () => [...new Set(bucket.below(name).map((each) => each.slice(name.length + 1).split("/")[0]))]),
    roomBytes: () => Infinity,
  };
}
