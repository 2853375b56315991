/** As a shell reports a command that the signal ended. */
const STATUS_AFTER = { SIGINT: 130, SIGTERM: 143 } as const;

/** Hears Ctrl-C and SIGTERM until it is disposed of, each with the status to exit with. */
export function onInterrupt(listener: (status: number, signal: string) => void): Disposable {
  const removals = (["SIGINT", "SIGTERM"] as const).map((signal) => {
    const hear = (): void => listener(STATUS_AFTER[signal], signal);
    Deno.addSignalListener(signal, hear);
    return () => Deno.removeSignalListener(signal, hear);
  });
  return { [Symbol.dispose]: () => removals.forEach((remove) => remove()) };
}
