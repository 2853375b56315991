import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { ROOT } from "../../harness/pool.ts";

/** From the bottom up, as docs/architecture.md lists them. A folder imports only those before it. */
const LAYERS = [
  ...["values", "config", "records", "view", "state", "placement", "limits", "holds", "lifecycle", "scheduling"],
  ...["preemption", "plugins", "commands", "core", "explain", "reports", "host", "embedding", "simulation"],
];
const PLANNING = ["view", "placement", "limits", "holds", "scheduling", "preemption", "plugins"];

const files = readdirSync(`${ROOT}engine`, { recursive: true }).filter((name) => name.endsWith(".ts"));
const textOf = (file) => readFileSync(`${ROOT}engine/${file}`, "utf8");
const layerOf = (file) => file.split("/")[0];

/** Of values and of types alike, static or dynamic. */
const imports = files.flatMap((from) =>
  Array.from(textOf(from).matchAll(/(?:from |import\(|import )"(\.[^"]+)"/g), ([, path]) => (
    { from, to: join(dirname(from), path) }
  ))
);
const named = (some) => some.map(({ from, to }) => `${from} imports ${to}`);

Deno.test("each of the engine's folders is a layer, which the manual lists in order", () => {
  const folders = new Set(files.filter((file) => file.includes("/")).map(layerOf));
  assert.deepEqual(folders, new Set(LAYERS));
  const manual =
    readFileSync(`${ROOT}docs/architecture.md`, "utf8").split("## The engine's folders")[1].split("\n## ")[0];
  assert.deepEqual(Array.from(manual.matchAll(/^\| `(\w+)\/`/gm), ([, folder]) => folder), LAYERS);
});

Deno.test("a layer imports only those below it", () => {
  const inLayers = imports.filter(({ from }) => from.includes("/"));
  assert.ok(inLayers.length > 500);
  const isBelow = ({ from, to }) =>
    LAYERS.includes(layerOf(to)) && LAYERS.indexOf(layerOf(to)) <= LAYERS.indexOf(layerOf(from));
  assert.deepEqual(named(inLayers.filter((each) => !isBelow(each))), []);
});

Deno.test("no folder of the engine, at any depth, is imported by one that it imports, however indirectly", () => {
  const byFolder = Map.groupBy(imports, ({ from }) => dirname(from));
  const inCycle = [...byFolder.keys()].filter((start) => {
    const reached = new Set([start]);
    for (const folder of reached) {
      const targets = byFolder.get(folder)?.map(({ to }) => dirname(to)) ?? [];
      if (folder !== start && targets.includes(start)) return true;
      for (const target of targets) reached.add(target);
    }
    return false;
  });
  assert.deepEqual(inCycle, []);
});

Deno.test("planners reach the state only through the read-only view", () => {
  const writes = (file) => ["state", "lifecycle"].includes(layerOf(file)) || file === "holds/updates.ts";
  const planning = imports.filter(({ from }) => PLANNING.includes(layerOf(from)) && !writes(from));
  assert.ok(planning.some(({ to }) => layerOf(to) === "view"));
  assert.deepEqual(named(planning.filter(({ to }) => writes(to))), []);
});

Deno.test("only one file writes a hold", () => {
  const writers = files.filter((file) => /\bstate\.holds\.(add|put|update|delete)\(/.test(textOf(file)));
  assert.deepEqual(writers, ["holds/updates.ts"]);
});
