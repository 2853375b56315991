import type { Account } from "./account.ts";
import { realPathOf } from "./paths.ts";

const encoder = new TextEncoder();

/** Copies of `/etc/passwd` and `/etc/group` that know an allotted account. Many programs fail for a user without a name. */
export class NameFiles {
  /** Those of the two that the machine has. */
  readonly files = ["passwd", "group"].filter((file) => realPathOf(`/etc/${file}`));
  readonly #folder: string;
  readonly #account: Account;
  readonly #originals = new Map(this.files.map((file) => [file, Deno.readTextFileSync(`/etc/${file}`).trimEnd()]));

  constructor(folder: string, account: Account) {
    this.#folder = folder;
    this.#account = account;
    for (const file of this.files) {
      Deno.writeTextFileSync(`${folder}/${file}`, "");
      Deno.chmodSync(`${folder}/${file}`, 0o644);
    }
    this.#write("group", `${account.name}:x:${account.gid}:`);
  }

  setHome(home: string): void {
    const { name, uid, gid } = this.#account;
    this.#write("passwd", `${name}:x:${uid}:${gid}::${/[:\n]/.test(home) ? "/" : home}:/bin/sh`);
  }

  /** In place, since it may be mounted. It is not emptied first, which would make ext4 flush it. */
  #write(name: string, line: string): void {
    if (!this.#originals.has(name)) return;
    const bytes = encoder.encode(`${this.#originals.get(name)}\n${line}\n`);
    using file = Deno.openSync(`${this.#folder}/${name}`, { write: true });
    for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
    file.truncateSync(bytes.length);
  }
}
