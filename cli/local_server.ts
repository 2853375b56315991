/** How clients find a server that the same user started on this machine: it leaves a note that only its owner can read. */
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";

export interface LocalServer {
  readonly url: string;
  readonly token: string;
}

interface Note extends LocalServer {
  readonly pid: number;
  readonly startedAt: number;
}

/** Where Heddle keeps what belongs to this user: `$XDG_STATE_HOME/heddle`, or `~/.local/state/heddle`. */
export function stateFolder(): string {
  return join(Deno.env.get("XDG_STATE_HOME") || join(homedir(), ".local", "state"), "heddle");
}

const notesFolder = (): string => join(stateFolder(), "running");

/** Leaves the note, and returns the function that takes it away. */
export async function announceLocalServer(server: LocalServer): Promise<() => Promise<void>> {
  await Deno.mkdir(notesFolder(), { recursive: true, mode: 0o700 });
  for (const [path, note] of await readNotes()) if (!isOurProcess(note.pid)) await removeNote(path);
  const path = join(notesFolder(), `${Deno.pid}.json`);
  const note: Note = { ...server, pid: Deno.pid, startedAt: Date.now() };
  await Deno.writeTextFile(`${path}.new`, JSON.stringify(note), { mode: 0o600 });
  await Deno.rename(`${path}.new`, path);
  return () => removeNote(path);
}

/** The newest server that still runs. A dead one's port may be someone else's by now, who must not get its token. */
export async function findLocalServer(): Promise<LocalServer | undefined> {
  const notes = (await readNotes()).map(([, note]) => note).filter((note) => isOurProcess(note.pid));
  const [newest] = notes.sort((a, b) => b.startedAt - a.startedAt);
  return newest && { url: newest.url, token: newest.token };
}

async function readNotes(): Promise<[path: string, note: Note][]> {
  const entries = await Array.fromAsync(Deno.readDir(notesFolder())).catch(ignoreMissing) ?? [];
  const notes: [string, Note][] = [];
  for (const { name } of entries.filter((entry) => entry.name.endsWith(".json"))) {
    const path = join(notesFolder(), name);
    const text = await Deno.readTextFile(path).catch(ignoreMissing);
    if (text) notes.push([path, JSON.parse(text)]);
  }
  return notes;
}

function removeNote(path: string): Promise<void> {
  return Deno.remove(path).catch(ignoreMissing);
}

function ignoreMissing(error: unknown): undefined {
  if (!(error instanceof Deno.errors.NotFound)) throw error;
}

function isOurProcess(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
