// Every command loads this file, so it loads Node's modules only when it must.
function homeFolder(): string {
  const home = Deno.env.get(Deno.build.os === "windows" ? "USERPROFILE" : "HOME");
  return home || globalThis.process.getBuiltinModule("node:os").homedir();
}

/** Where Heddle keeps what belongs to this user: `$XDG_STATE_HOME/heddle`, or `~/.local/state/heddle`. */
export function stateFolder(): string {
  return `${Deno.env.get("XDG_STATE_HOME") || `${homeFolder()}/.local/state`}/heddle`;
}

/** Replaces a file, whole, with one that only its owner can read. */
export async function writePrivately(path: string, text: string): Promise<void> {
  const { dirname } = await import("node:path");
  await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const fresh = `${path}.${crypto.randomUUID()}`;
  await Deno.writeTextFile(fresh, text, { mode: 0o600, createNew: true });
  await Deno.rename(fresh, path);
}
