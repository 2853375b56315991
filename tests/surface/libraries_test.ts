import assert from "node:assert/strict";
import { ROOT } from "../../harness/pool.ts";

/** What importing these files loads at once: types and dynamic imports do not count. The first must lead to the rest. */
async function loadedBy(...files: string[]): Promise<string[]> {
  const args = ["info", "--json", files[0]];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).output();
  const { modules } = JSON.parse(new TextDecoder().decode(stdout));
  const dependenciesOf = new Map(modules.map(({ specifier, dependencies }) => [specifier, dependencies]));
  const reached = new Set(files.map((file) => new URL(`../../${file}`, import.meta.url).href));
  for (const specifier of reached) assert.ok(dependenciesOf.has(specifier), specifier);
  for (const specifier of reached) {
    for (const { code, isDynamic } of dependenciesOf.get(specifier) ?? []) {
      if (code && !isDynamic) reached.add(code.specifier);
    }
  }
  return [...reached];
}

async function packagesLoadedBy(file: string): Promise<string[]> {
  const names = (await loadedBy(file)).flatMap((specifier) => /^npm:\/?(@?[^@]+)/.exec(specifier)?.[1] ?? []);
  return [...new Set(names)].sort();
}

Deno.test("a library is loaded only where it is used", async () => {
  assert.deepEqual(await packagesLoadedBy("sdk/mod.ts"), []);
  assert.deepEqual(await packagesLoadedBy("engine/mod.ts"), ["@rgrove/parse-xml", "zod"]);
  assert.ok(!(await packagesLoadedBy("server/mod.ts")).includes("prom-client"), "it waits for the first scrape");
});

Deno.test("everyday commands load no package, no Node module, and of the engine only plain helpers", async () => {
  const commands = ["run", "rerun", "applications", "kill", "hold", "status", "queues", "nodes"];
  const files = ["cli/main.ts", "cli/results/follow.ts", ...commands.map((name) => `cli/commands/${name}.ts`)];
  const heavy = /^(npm:|node:|\/engine\/(?!values\/|records\/)|\/server\/(?!dashboard\/))/;
  const root = new URL("../..", import.meta.url).href;
  const loaded = (await loadedBy(...files)).map((specifier) => specifier.replace(root, "/"));
  assert.deepEqual(loaded.filter((specifier) => heavy.test(specifier)), []);
  // Without it, Deno reads every file that a dynamic import could reach before it runs any.
  assert.ok(JSON.parse(await Deno.readTextFile(`${ROOT}deno.json`)).unstable.includes("lazy-dynamic-imports"));
});
