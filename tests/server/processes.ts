/** The server as a process of its own. */
import { fileURLToPath } from "node:url";
import { ADMIN_TOKEN, callsTo } from "../support/server.ts";

export const inRepo = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export function spawnDeno(args, { env, flags = ["-A"] }) {
  return new Deno.Command(Deno.execPath(), {
    args: ["run", "--quiet", "--frozen", ...flags, "--config", inRepo("deno.json"), ...args],
    env: {
      HEDDLE_ADMIN_TOKEN: ADMIN_TOKEN,
      HEDDLE_URL: "",
      HEDDLE_TOKEN: "",
      HEDDLE_ALLOWED_HOSTS: "",
      NO_COLOR: "1",
      ...env,
    },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
}

/** Resolves once it has printed its URL. `stop` resolves to its exit status and standard error. */
export async function startProcess(args, options) {
  const child = spawnDeno(args, options);
  const stderr = new Response(child.stderr).text();
  let url;
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    if ((url = /http:\/\/[\d.]+:\d+/.exec(text)?.[0])) break;
  }
  if (!url) throw new Error(`It exited with status ${(await child.status).code}: ${await stderr}`);
  let stopped;
  const stop = (signal = "SIGINT") =>
    stopped ??= (async () => {
      child.kill(signal);
      return { code: (await child.status).code, stderr: await stderr };
    })();
  return { url, ...callsTo(url), stop, [Symbol.asyncDispose]: () => stop("SIGKILL") };
}

export async function temporaryFolder() {
  const path = await Deno.makeTempDir({ prefix: "heddle-server-" });
  return { path, [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }) };
}

export function startServe(folder, args = [], { env, flags } = {}) {
  return startProcess([inRepo("cli/main.ts"), "serve", "--port", "0", ...args], {
    env: { XDG_STATE_HOME: folder.path, ...env },
    flags,
  });
}

export async function metric(server, name) {
  return Number(new RegExp(`^${name} (.*)$`, "m").exec(await server.call("metrics"))[1]);
}
