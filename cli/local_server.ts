/** How clients find a server that the same user started on this machine: it leaves a note that only its owner can read. */
import { ifMissing } from "../agent/archive/paths.ts";
import { isSameAddress, readLogin } from "./kept_login.ts";
import { note as tell } from "./output.ts";
import { stateFolder, writePrivately } from "./state_folder.ts";

export interface LocalServer {
  readonly url: string;
  readonly token: string;
}

interface Note extends LocalServer {
  readonly pid: number;
  readonly startedAt: number;
}

const notesFolder = (): string => `${stateFolder()}/running`;

/** Leaves the note, and returns the function that takes it away. */
export async function announceLocalServer(server: LocalServer): Promise<() => Promise<void>> {
  for (const [path, note] of await readNotes()) if (!isOurProcess(note.pid)) await removeNote(path);
  const path = `${notesFolder()}/${Deno.pid}.json`;
  const note: Note = { ...server, pid: Deno.pid, startedAt: Date.now() };
  await writePrivately(path, JSON.stringify(note));
  const login = await readLogin().catch(() => undefined);
  if (login && !isSameAddress(login.url, server.url)) {
    tell(`heddle: Your commands go to ${login.url}, where you have logged in. For this server, run "heddle logout".`);
  }
  return () => removeNote(path);
}

/** The newest server that still runs. A dead one's port may be someone else's by now, who must not get its token. */
export async function findLocalServer(): Promise<LocalServer | undefined> {
  const notes = (await readNotes()).map(([, note]) => note).filter((note) => isOurProcess(note.pid));
  const [newest] = notes.sort((a, b) => b.startedAt - a.startedAt);
  return newest && { url: newest.url, token: newest.token };
}

async function readNotes(): Promise<[path: string, note: Note][]> {
  const entries = await Array.fromAsync(Deno.readDir(notesFolder())).catch(ifMissing) ?? [];
  const notes: [string, Note][] = [];
  for (const { name } of entries.filter((entry) => entry.name.endsWith(".json"))) {
    const path = `${notesFolder()}/${name}`;
    const text = await Deno.readTextFile(path).catch(ifMissing);
    if (text) notes.push([path, JSON.parse(text)]);
  }
  return notes;
}

function removeNote(path: string): Promise<void> {
  return Deno.remove(path).catch(ifMissing);
}

function isOursInProc(pid: number): boolean {
  try {
    return Deno.statSync(`/proc/${pid}`).uid === Deno.uid();
  } catch {
    return false;
  }
}

function isOurProcess(pid: number): boolean {
  try {
    // The first use of `process` loads much of Node, which Linux's /proc spares.
    return isOursInProc(pid) || globalThis.process.kill(pid, 0);
  } catch {
    return false;
  }
}
