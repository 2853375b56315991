const PATIENCE_MS = 60_000;

/** Waits until `look` gives something truthy, and returns it. */
export async function until<T>(
  what: string,
  look: () => T | Promise<T>,
  patienceMs = PATIENCE_MS,
): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + patienceMs; performance.now() < deadline;) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A process, and all that it has printed so far. */
export class Child {
  stdout = "";
  stderr = "";
  /** Its status, once it has ended and its output is complete. */
  code: number | undefined;
  #process: Deno.ChildProcess;
  #ended: Promise<unknown>;

  constructor(program: string, args: string[], options: Deno.CommandOptions = {}) {
    const process = new Deno.Command(program, { ...options, args, stdin: "null", stdout: "piped", stderr: "piped" })
      .spawn();
    const gather = async (name: "stdout" | "stderr") => {
      for await (const text of process[name].pipeThrough(new TextDecoderStream())) this[name] += text;
    };
    this.#process = process;
    this.#ended = Promise.all([process.status, gather("stdout"), gather("stderr")]).then(([{ code }]) =>
      this.code = code
    );
  }

  get pid(): number {
    return this.#process.pid;
  }

  /** Waits for a match in either output. Fails, with the output, if the process ends first. */
  async printed(pattern: RegExp): Promise<RegExpExecArray> {
    const match = () => pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
    await until(String(pattern), () => match() || this.code !== undefined).catch(() => {});
    const found = match();
    if (!found) {
      throw new Error(`Expected ${pattern} from a process with status ${this.code}:\n${this.stdout}${this.stderr}`);
    }
    return found;
  }

  /** Waits for its end. */
  async result(patienceMs = PATIENCE_MS): Promise<{ code: number; stdout: string; stderr: string }> {
    const timer = setTimeout(() => this.signal("SIGKILL"), patienceMs);
    await this.#ended;
    clearTimeout(timer);
    return { code: this.code!, stdout: this.stdout, stderr: this.stderr };
  }

  signal(signal: Deno.Signal): void {
    try {
      if (this.code === undefined) this.#process.kill(signal);
    } catch {
      // It has just ended.
    }
  }

  /** Signals it, with SIGKILL by default, and waits for its end. */
  kill(signal: Deno.Signal = "SIGKILL") {
    this.signal(signal);
    return this.result();
  }
}
