import assert from "node:assert/strict";
import { Core } from "../../engine/core/core.ts";
import { simulate } from "../../engine/mod.ts";
import { entriesAfter } from "../../engine/records/changes.ts";
import { playAsServed } from "../../harness/served_play.ts";
import { differences } from "../../peer/agreement.ts";

/** Where Hadoop's answer is an accident that we do not imitate. */
const ACCIDENTS = {
  "masters-11.json":
    "Hadoop sizes the masters' share from what the queue could reach when it last got a container. Once other " +
    "queues give space back, that figure is stale and keeps a master waiting; we use the present one.",
  "labels-16.json":
    "While the unlabelled nodes fill, Hadoop lets only the second application of each queue borrow shared nodes, " +
    "because each grant resets the first one's count of missed heartbeats. We lend in the queue's own order.",
};

const folder = new URL("../../peer/cases/", import.meta.url);
const names = Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();
const read = (name) => JSON.parse(Deno.readTextFileSync(new URL(name, folder)));

for (
  const families of [
    ["elastic", "users", "masters", "ordering", "dominant", "modes", "placement"],
    ["labels", "preemption", "fair", "fifo"],
  ]
) {
  Deno.test(`Hadoop's answers for ${families.join(", ")}: all agree but the listed accidents`, () => {
    const cases = names.filter((name) => families.includes(name.split("-")[0]));
    const differing = cases.filter((name) => differences(read(name)).length > 0);
    assert.deepEqual(differing, cases.filter((name) => name in ACCIDENTS));
    assert.ok(cases.length >= 90 && differing.length <= 0.03 * cases.length);
  });
}

Deno.test("a simulation sees what a server's engine does, whose change sets rebuild a sound state", () => {
  for (const name of names) {
    const follower = new Core();
    const served = playAsServed(read(name), (changes) => follower.apply(entriesAfter(changes)));
    assert.deepEqual(simulate(read(name)), served, name);
    assert.ok(follower.initialized);
    assert.deepEqual(follower.audit(), [], name);
  }
});
