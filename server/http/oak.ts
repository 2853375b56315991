import type * as Oak from "@oakserver/oak";

/** Oak's npm build warns, as it loads, about a function that is not used here; that would be the log's one non-JSON line. */
async function loadQuietly(): Promise<typeof Oak> {
  const { warn } = console;
  console.warn = (...parts: unknown[]): void => {
    if (!String(parts[0]).startsWith("oak send()")) warn(...parts);
  };
  try {
    return await import("@oakserver/oak");
  } finally {
    console.warn = warn;
  }
}

export const oak: typeof Oak = await loadQuietly();
