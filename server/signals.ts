const SIGNALS: readonly Deno.Signal[] = Deno.build.os === "windows" ? ["SIGINT"] : ["SIGINT", "SIGTERM"];

/** Resolves at the first SIGINT or SIGTERM. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    const heard = (): void => {
      for (const signal of SIGNALS) Deno.removeSignalListener(signal, heard);
      resolve();
    };
    for (const signal of SIGNALS) Deno.addSignalListener(signal, heard);
  });
}
