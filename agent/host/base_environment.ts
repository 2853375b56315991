import type { Account } from "./account.ts";

const FROM_THE_MACHINE = ["LANG", "LC_ALL", "LC_CTYPE", "TZ", "JAVA_HOME"];
const FROM_THE_USER = ["HOME", "USER", "LOGNAME", "TMPDIR", "DENO_DIR", "XDG_CACHE_HOME"];
const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

/** What every container inherits. The rest of the agent's environment, its token above all, stays with the agent. */
export function baseEnvironment(account: Account | undefined, passed: readonly string[]): Record<string, string> {
  const names = [...FROM_THE_MACHINE, ...(account ? [] : FROM_THE_USER), ...passed];
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => names.includes(name));
  const deno = Deno.execPath();
  return {
    ...(account && { USER: account.name, LOGNAME: account.name }),
    ...Object.fromEntries(inherited),
    PATH: `${Deno.env.get("PATH") || DEFAULT_PATH}:${deno.slice(0, deno.lastIndexOf("/"))}`,
    HEDDLE_DENO: deno,
  };
}
