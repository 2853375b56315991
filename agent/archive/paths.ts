/** The names in a relative path. Refuses a path that could leave the folder it is relative to. */
export function pathParts(path: string): string[] {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  if (path.startsWith("/") || parts.includes("..")) {
    throw new Error(`the path ${JSON.stringify(path)} leaves its folder`);
  }
  return parts;
}

/**
 * Whether a link in a real folder `depth` levels down stays inside. `..` may only lead the target: after a name it
 * could climb from wherever another link points.
 */
export function linkStaysInside(target: string, depth: number): boolean {
  const parts = target.split("/").filter((part) => part !== "" && part !== ".");
  const climbs = parts.lastIndexOf("..") + 1;
  return !target.startsWith("/") && climbs <= depth && parts.slice(0, climbs).every((part) => part === "..");
}

/** Gives `undefined` for a file that is not there, as a `catch` handler. */
export function ifMissing(error: unknown): undefined {
  if (error instanceof Deno.errors.NotFound) return undefined;
  throw error;
}
