import type { Credentials, Journal, JournalEntry } from "../logic/host.ts";

const FORMAT = 1;

/**
 * One small file for each container, replaced by renaming. Nothing is flushed to the disk for them: what loses the
 * page cache also ends the processes that they describe.
 */
export class FileJournal implements Journal {
  readonly #folder: string;
  readonly #credentials: string;
  #latestCredentials: Credentials | undefined;

  constructor(dataDirectory: string) {
    this.#folder = `${dataDirectory}/journal`;
    this.#credentials = `${dataDirectory}/credentials.json`;
  }

  /** Makes the journal's folder, and saves the node's token again if someone has deleted it. */
  restore(): void {
    Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    if (this.#latestCredentials && !this.credentials()) this.putCredentials(this.#latestCredentials);
  }

  entries(): JournalEntry[] {
    const names = Array.from(Deno.readDirSync(this.#folder), ({ name }) => name).filter((name) =>
      name.endsWith(".json")
    );
    return names.sort().flatMap((name) => read<JournalEntry>(`${this.#folder}/${name}`) ?? []);
  }

  put(entry: JournalEntry): void {
    write(`${this.#folder}/${entry.id}.json`, entry, false);
  }

  remove(entry: JournalEntry): void {
    try {
      Deno.removeSync(`${this.#folder}/${entry.id}.json`);
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }

  credentials(): Credentials | undefined {
    return read(this.#credentials);
  }

  putCredentials(credentials: Credentials): void {
    this.#latestCredentials = credentials;
    write(this.#credentials, credentials, true);
  }
}

function write(path: string, value: object, flush: boolean): void {
  Deno.writeTextFileSync(`${path}.new`, JSON.stringify({ ...value, format: FORMAT }), { mode: 0o600 });
  if (flush) {
    using file = Deno.openSync(`${path}.new`);
    file.syncSync();
  }
  Deno.renameSync(`${path}.new`, path);
}

function read<T>(path: string): T | undefined {
  try {
    const text = Deno.readTextFileSync(path);
    // A power cut leaves a file that was never flushed empty, or full of zeros.
    if (text.replaceAll("\0", "") === "") return void Deno.removeSync(path);
    const value = JSON.parse(text);
    if (value.format !== FORMAT) throw new Error(`it has format ${value.format}, and this release reads ${FORMAT}`);
    return value;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw new Error(`Cannot read ${path}: ${(error as Error).message}`);
  }
}
