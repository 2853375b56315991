/** What programs and scripts can depend on. As a script, at a release, writes what the user docs show to `promised.txt`. */
import { program } from "../../cli/parsing/commander.ts";
import manifest from "../../deno.json" with { type: "json" };
import { allRoutes } from "../../server/routes/mod.ts";
import { ROOT } from "../../harness/pool.ts";
import { documentedWords, isDocumented } from "./documented.ts";

const PROMISED = new URL("promised.txt", import.meta.url);

/** A module's symbols, each with the definition of its class or interface. Deno 2.5.0 writes version 1. */
async function symbolsOf(path) {
  const args = ["doc", "--json", "--no-lock", path];
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).output();
  if (!success) throw new Error(`Cannot list the exports of ${path}: ${new TextDecoder().decode(stderr)}`);
  const { version, nodes } = JSON.parse(new TextDecoder().decode(stdout));
  const symbols = version === 1
    ? nodes.map((node) => ({ ...node, def: node.classDef ?? node.interfaceDef }))
    : Object.values(nodes)[0].symbols.map(({ name, declarations }) => ({ name, ...declarations[0] }));
  return symbols.filter(({ name, declarationKind }) => name && declarationKind === "export");
}

async function exportsOf([entry, path]) {
  return (await symbolsOf(path)).flatMap(({ name, def }) => {
    // The root passes on what the other entries export, so their lines cover the members.
    const members = entry === "." ? [] : [...def?.properties ?? [], ...def?.methods ?? []];
    const named = members.map((member) => member.name).filter((member) => /^\w+$/.test(member));
    // A program can use a member of a type whose name it never sees, so that type may be renamed.
    return [
      `export ${entry}: ${name}`,
      ...named.flatMap((member) => [`members of ${name}: ${member}`, `members: ${member}`]),
    ];
  });
}

function flagsOf(command, path) {
  return [
    ...command.options.flatMap(({ short, long }) => [short, long]).filter(Boolean).map((flag) => `${path}: ${flag}`),
    ...command.commands.flatMap((child) => [`${path}: ${child.name()}`, ...flagsOf(child, `${path} ${child.name()}`)]),
  ];
}

/** Each item reads `where: name`. */
export async function offered() {
  return new Set([
    ...(await Promise.all(Object.entries(manifest.exports).map(exportsOf))).flat(),
    ...allRoutes.map(({ method, path }) => `route ${path}: ${method}`),
    ...flagsOf(await program(), "heddle"),
  ]);
}

/** The file has one line a place: `where: name name …`. */
export function promised() {
  const lines = Deno.readTextFileSync(PROMISED).split("\n").filter(Boolean).map((line) => line.split(": "));
  return new Set(lines.flatMap(([where, names]) => names.split(" ").map((name) => `${where}: ${name}`)));
}

if (import.meta.main) {
  const [before, words] = [promised(), documentedWords()];
  const kept = [...await offered()].filter((item) => before.has(item) || isDocumented(item, words));
  const items = kept.sort().map((item) => item.split(": "));
  const lines = Array.from(Map.groupBy(items, ([where]) => where), ([where, group]) => {
    return `${where}: ${group.map(([, name]) => name).join(" ")}\n`;
  });
  Deno.writeTextFileSync(PROMISED, lines.join(""));
}
