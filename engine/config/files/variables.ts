import { LIMITS } from "../model/limits.ts";
import type { Problem } from "../model/types.ts";

const VARIABLE = /\$\{([^}$\s]+)\}/g;
const NESTED_VARIABLE = /\$\{[^}$]*\$\{/;
const ENVIRONMENT_DEFAULT = /^env\.[^:\-]+:?-(.*)$/;

/** Each replacement takes at least this many characters from the budget, so empty ones cannot go on without end. */
const LEAST_COST_CHARACTERS = 16;

class TooLarge extends Error {}

/**
 * Replaces `${name}` with the value of that property, as Hadoop does. What is unknown or circular stays as written.
 * The environment is never read, so `${env.NAME:-default}` gives its default.
 */
export function expandVariables(written: ReadonlyMap<string, string>, problems: Problem[]): Map<string, string> {
  const expanded = new Map<string, string>();
  const expanding = new Set<string>();
  const reported = new Set<string>();
  let budget: number = LIMITS.valueCharacters;

  const valueOf = (name: string, referrer: string): string | undefined => {
    if (!written.has(name)) return ENVIRONMENT_DEFAULT.exec(name)?.[1];
    const mayExpand = !expanding.has(name) && expanding.size <= LIMITS.variableDepth;
    if (expanded.has(name) || mayExpand) return expand(name);
    if (reported.has(referrer)) return undefined;
    reported.add(referrer);
    const cause = expanding.has(name) ? "refer to themselves" : `are nested more than ${LIMITS.variableDepth} deep`;
    problems.push({
      severity: "warning",
      message: `${referrer}: its variables ${cause}, so they stay as written.`,
      property: referrer,
    });
    return undefined;
  };

  const expand = (name: string): string => {
    const known = expanded.get(name);
    if (known !== undefined) return known;
    let value = written.get(name)!;
    expanding.add(name);
    // A second round serves names that are themselves made from variables, such as ${size.${profile}}.
    const rounds = NESTED_VARIABLE.test(value) ? 2 : 1;
    for (let round = 0; round < rounds; round++) {
      value = value.replace(VARIABLE, (whole: string, variable: string): string => {
        const replacement = valueOf(variable, name) ?? whole;
        budget -= Math.max(replacement.length, LEAST_COST_CHARACTERS);
        if (budget < 0) throw new TooLarge(name);
        return replacement;
      });
    }
    expanding.delete(name);
    expanded.set(name, value);
    return value;
  };

  try {
    return new Map([...written.keys()].map((name) => [name, expand(name)]));
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    const message =
      `Cannot expand ${error.message}: the variables come to more than ${LIMITS.valueCharacters} characters.`;
    problems.push({ severity: "error", message, property: error.message });
    return new Map(written);
  }
}
