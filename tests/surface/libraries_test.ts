import assert from "node:assert/strict";
import { ROOT } from "../../harness/pool.ts";

/** The npm packages that importing a file loads at once: types and dynamic imports do not count. */
async function packagesLoadedBy(file: string): Promise<string[]> {
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json", file], cwd: ROOT }).output();
  const { roots, modules } = JSON.parse(new TextDecoder().decode(stdout));
  const dependenciesOf = new Map(modules.map(({ specifier, dependencies }) => [specifier, dependencies]));
  const reached = new Set(roots);
  for (const specifier of reached) {
    for (const { code, isDynamic } of dependenciesOf.get(specifier) ?? []) {
      if (code && !isDynamic) reached.add(code.specifier);
    }
  }
  const names = [...reached].flatMap((specifier) => /^npm:\/?(@?[^@]+)/.exec(specifier)?.[1] ?? []);
  return [...new Set(names)].sort();
}

Deno.test("a library is loaded only where it is used", async () => {
  assert.deepEqual(await packagesLoadedBy("sdk/mod.ts"), []);
  assert.deepEqual(await packagesLoadedBy("engine/mod.ts"), ["@rgrove/parse-xml", "zod"]);
  assert.deepEqual(await packagesLoadedBy("cli/program.ts"), ["commander"]);
  assert.ok(!(await packagesLoadedBy("server/mod.ts")).includes("prom-client"), "it waits for the first scrape");
});
