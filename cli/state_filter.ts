/** `--state`, which takes the words that the tables show, or else Hadoop's states. */
import { PHASES } from "../engine/records/phases.ts";
import { APPLICATION_STATES, isOver } from "../engine/records/states.ts";
import type { ApplicationQuery } from "../protocol/applications.ts";
import { UsageError } from "./exit.ts";
import { names } from "./options.ts";

const isPlain = (name: string): boolean => name === "active" || PHASES.some((phase) => phase === name);
const isHadoops = (name: string): boolean =>
  name === "active" || APPLICATION_STATES.some((state) => state.toLowerCase() === name);

export function stateNames(text: string, earlier: readonly string[] = []): string[] {
  const all = [...earlier, ...names(text.toLowerCase())];
  if (all.every(isPlain) || all.every(isHadoops)) return all;
  throw new UsageError(
    `Give any of active, ${PHASES.join(", ")}; or else any of Hadoop's ${APPLICATION_STATES.join(", ")}.`,
  );
}

export function stateFilter(named: readonly string[] = []): Pick<ApplicationQuery, "phases" | "states"> {
  const wants = (name: string, isActive: boolean): boolean =>
    named.includes(name.toLowerCase()) || (isActive && named.includes("active"));
  if (!named.every(isPlain)) return { states: APPLICATION_STATES.filter((state) => wants(state, !isOver(state))) };
  return { phases: PHASES.filter((phase) => wants(phase, phase === "waiting" || phase === "running")) };
}
