import type { State } from "../state/state.ts";

const FAULTS_KEPT = 20;

export function notePluginFault(state: State, name: string, error: unknown): void {
  if (state.pluginFaults.size >= FAULTS_KEPT) return;
  const cause = error instanceof Error ? error.message : typeof error === "string" ? error : "it threw no Error";
  state.pluginFaults.add(`The plug-in "${name}" failed: ${cause}`);
}
