import { LIMITS } from "../model/limits.ts";
import type { Problem } from "../model/types.ts";

const VARIABLE = /\$\{([^}$\s]+)\}/g;
const ENVIRONMENT_DEFAULT = /^env\.[^:\-]+:?-(.*)$/;

/** What even a short replacement is charged, which bounds their number. */
const LEAST_COST = 16;

class TooLarge extends Error {}

/**
 * Replaces `${name}` with the value of that property, as Hadoop does. What is unknown or circular stays as written.
 * The environment is never read, so `${env.NAME:-default}` gives its default.
 */
export function expandVariables(written: ReadonlyMap<string, string>, problems: Problem[]): Map<string, string> {
  const expanded = new Map<string, string>();
  const open = new Set<string>();
  const reported = new Set<string>();
  let budget: number = LIMITS.valueCharacters;

  const valueOf = (name: string, user: string): string | undefined => {
    if (!written.has(name)) return ENVIRONMENT_DEFAULT.exec(name)?.[1];
    if (expanded.has(name) || (!open.has(name) && open.size <= LIMITS.variableDepth)) return expand(name);
    if (reported.has(user)) return undefined;
    reported.add(user);
    const cause = open.has(name) ? "refer to themselves" : `are nested more than ${LIMITS.variableDepth} deep`;
    problems.push({
      severity: "warning",
      message: `${user}: its variables ${cause}, so they stay as written.`,
      property: user,
    });
    return undefined;
  };

  const expand = (name: string): string => {
    const known = expanded.get(name);
    if (known !== undefined) return known;
    let value = written.get(name)!;
    open.add(name);
    // A second round serves names that are themselves made from variables, such as ${size.${profile}}.
    for (let rounds = /\$\{[^}$]*\$\{/.test(value) ? 2 : 1; rounds > 0; rounds--) {
      value = value.replace(VARIABLE, (whole: string, variable: string): string => {
        const replacement = valueOf(variable, name) ?? whole;
        budget -= Math.max(replacement.length, LEAST_COST);
        if (budget < 0) throw new TooLarge(name);
        return replacement;
      });
    }
    open.delete(name);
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
