/** The last release, as a baseline that runs beside today's code. */
import { type Pool, ROOT } from "../harness/pool.ts";

export const RELEASE = { name: "Heddle 0.1.0", commit: "2e17b21" };

/** Gives its source tree, taken from this clone's history, or nothing where git or that commit is missing. */
export async function unpackRelease(pool: Pool): Promise<string | undefined> {
  const root = `${pool.folder}/release/`;
  const script = 'mkdir "$3" && git -C "$1" archive --output "$3/tar" "$2" && tar -xf "$3/tar" -C "$3"';
  const { code } = await pool.spawn("/bin/sh", ["-c", script, "sh", ROOT, RELEASE.commit, root]).result();
  return code === 0 ? root : undefined;
}
