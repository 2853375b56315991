/** Which names the user docs and the changelog speak of. An item reads `where: name`. */
import { ROOT } from "../../harness/pool.ts";

const FOR_DEVELOPERS = ["architecture.md", "contributing.md", "performance.md"];
const AGENT_MESSAGES = /^route \/api\/v1\/nodes\/:node\/(register|sync|logs|shutdown)$/;

function filesBelow(folder) {
  return [...Deno.readDirSync(ROOT + folder)].flatMap(({ name, isDirectory }) =>
    isDirectory ? filesBelow(`${folder}/${name}`) : [`${folder}/${name}`]
  );
}

const read = (path) => Deno.readTextFileSync(ROOT + path);
const codeIn = (markdown) => (markdown.match(/```.*?```|`[^`]+`/gs) ?? []).join("\n");
const wordsIn = (code) => new Set([...code.match(/\w+/g) ?? [], ...code.match(/[\w-]+/g) ?? []]);
const segmentsOf = (where) =>
  where.replace(/^route (\/(api|ws)\/v1)?/, "").split("/").filter((part) => /^\w/.test(part));

/** The words in the code of README.md, of the pages for users, and of the examples. */
export function documentedWords() {
  const pages = filesBelow("docs").filter((path) => path.endsWith(".md") && !FOR_DEVELOPERS.includes(path.slice(5)));
  const programs = filesBelow("examples").filter((path) => /\.(ts|json)$/.test(path));
  return wordsIn([...["README.md", ...pages].map(read).map(codeIn), ...programs.map(read)].join("\n"));
}

/** It goes by words, so it errs on the side of promising. */
export function isDocumented(item, words) {
  const [where, name] = item.split(": ");
  if (where.startsWith("route ")) {
    return !AGENT_MESSAGES.test(where) && segmentsOf(where).every((part) => words.has(part.replace(".json", "")));
  }
  return words.has(name) && (!where.startsWith("members of ") || words.has(where.slice("members of ".length)));
}

/** The words that an entry of the changelog needs in its code to name an item: `Client.upload`, `heddle run --send`. */
function namingWords(item) {
  const [where, name] = item.split(": ");
  if (where.startsWith("route ")) return [name, ...segmentsOf(where).map((part) => part.replace(".json", ""))];
  if (where.startsWith("members of ")) return [where.slice("members of ".length), name];
  return where.startsWith("heddle") ? [...where.split(" ").slice(1), name] : [name];
}

export function isNamedIn(changelog, item) {
  const entries = changelog.split(/\n\n|\n(?=\s*[-|] )/).map((entry) => wordsIn(codeIn(entry)));
  return entries.some((words) => namingWords(item).every((word) => words.has(word)));
}
