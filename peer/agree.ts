/** usage: deno run -A peer/agree.ts FOLDER_OR_FILE…   Compares Heddle with the answers that `generate.py` recorded. */
import { basename, join } from "node:path";
import { differences } from "./agreement.ts";

const SHOWN = 4;

const files = Deno.args.flatMap((path) =>
  Deno.statSync(path).isDirectory ? Array.from(Deno.readDirSync(path), ({ name }) => join(path, name)).sort() : [path]
);
const families = new Map<string, { agree: number; all: number }>();
for (const file of files) {
  let found: string[];
  try {
    found = differences(JSON.parse(Deno.readTextFileSync(file)));
  } catch (error) {
    found = [String((error as Error).stack)];
  }
  const family = basename(file).split("-")[0];
  const { agree, all } = families.get(family) ?? { agree: 0, all: 0 };
  families.set(family, { agree: agree + (found.length === 0 ? 1 : 0), all: all + 1 });
  if (found.length > 0) console.log(`${file}: ${found.slice(0, SHOWN).join("; ")}`);
}
for (const [family, { agree, all }] of families) console.log(`${family}: ${agree} of ${all} agree`);
