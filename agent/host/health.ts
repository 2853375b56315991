const CHECK_TIMEOUT_MS = 20_000;
const REPORT_LENGTH = 1000;

async function run(program: string, args: string[], env: Record<string, string>): Promise<string> {
  const child = new Deno.Command(program, { args, env, clearEnv: true, stdin: "null", stdout: "piped", stderr: "null" })
    .spawn();
  const timeout = new AbortController();
  const timer = setTimeout(() => {
    timeout.abort(new Error(`${program} took more than ${CHECK_TIMEOUT_MS / 1000} s`));
    try {
      child.kill("SIGKILL");
    } catch {
      // It has ended, and something that it started holds its output open.
    }
  }, CHECK_TIMEOUT_MS);
  try {
    const text = await new Response(child.stdout.pipeThrough(new TransformStream(), { signal: timeout.signal })).text();
    await child.status;
    return text;
  } finally {
    clearTimeout(timer);
  }
}

/** Empty while the disk under `folder` takes writes and is less than `maxPercent` full. */
export async function diskProblem(folder: string, maxPercent: number, env: Record<string, string>): Promise<string> {
  try {
    await Deno.writeTextFile(`${folder}/disk-check`, "ok\n");
    const [, used, free] = /\s(\d+)\s+(\d+)\s+\d+%\s/.exec(await run("df", ["-Pk", folder], env)) ?? [];
    const percent = 100 * Number(used) / (Number(used) + Number(free));
    return percent >= maxPercent
      ? `The disk of ${folder} is ${Math.floor(percent)}% full; the limit is ${maxPercent}%`
      : "";
  } catch (error) {
    return `Cannot use the disk of ${folder}: ${(error as Error).message}`;
  }
}

/** As with Hadoop's health scripts, lines that begin with ERROR count and the exit status does not. */
export async function scriptProblem(script: string, env: Record<string, string>): Promise<string> {
  try {
    const errors = (await run(script, [], env)).split(/\r?\n/).filter((line) => line.startsWith("ERROR"));
    return errors.join("; ").slice(0, REPORT_LENGTH);
  } catch (error) {
    return `Cannot run the health script: ${(error as Error).message}`;
  }
}
