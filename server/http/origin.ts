/** Keeps web pages out: a foreign one by its `Origin`, and one whose name was pointed at this machine by its `Host`. */
import { Failure, quoted } from "./failure.ts";

const ADDRESS = /^(\d{1,3}(\.\d{1,3}){3}|\[[0-9a-f:.]+\])$/;

/** Names as people write them, with or without a scheme or a port, as bare lower-case host names. */
export function hostNames(names: readonly string[]): string[] {
  return names.map((name) => name.trim()).filter((name) => name !== "").map((name) => {
    const hostname = URL.parse(name.includes("://") ? name : `http://${name}`)?.hostname;
    if (!hostname) throw new Error(`Cannot use ${quoted(name)} as a host name`);
    return hostname.replace("%2A", "*");
  });
}

function isListed(hostname: string, names: readonly string[]): boolean {
  return names.some((name) => name.startsWith("*.") ? hostname.endsWith(name.slice(1)) : name === hostname);
}

export function checkHostAndOrigin(url: URL, origin: string | null, names: readonly string[]): void {
  const { hostname } = url;
  if (hostname !== "localhost" && !ADDRESS.test(hostname) && !isListed(hostname, names)) {
    const fix = "add it to HEDDLE_ALLOWED_HOSTS or --allow-host";
    throw new Failure("forbidden", `Cannot serve the host ${quoted(hostname)}: if it is this server's name, ${fix}`);
  }
  if (origin === null) return;
  const page = URL.parse(origin);
  // A proxy may have rewritten `Host`. Sites under a wildcard, or on another port, may be someone else's.
  if (page && (page.host === url.host || names.includes(page.host))) return;
  throw new Failure("forbidden", `Cannot serve a page from another origin: ${quoted(origin)}`);
}
