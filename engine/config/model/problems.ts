import { LIMITS } from "./limits.ts";
import type { Origins, Problem } from "./types.ts";

const RANK = { error: 0, warning: 1, info: 2 };

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some(({ severity }) => severity === "error");
}

/** Adds the file and line. A problem that has a line but no file comes from the Fair allocation file. */
function withOrigin(problem: Problem, origins: Origins | undefined): Problem {
  if (!origins || problem.file !== undefined) return problem;
  if (problem.line !== undefined) return { ...problem, file: origins.fairFile };
  return { ...problem, ...origins.properties.get(problem.property ?? "") };
}

function compareText(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/** Gives each problem its file and line, drops repeats, and puts the worst first. */
export function locate(problems: readonly Problem[], origins: Origins | undefined): Problem[] {
  const located = problems.map((problem) => withOrigin(problem, origins));
  const distinct = new Map(located.map((problem) => [`${problem.file}:${problem.line}:${problem.message}`, problem]));
  const sorted = [...distinct.values()].sort((a, b) =>
    RANK[a.severity] - RANK[b.severity] ||
    compareText(a.file ?? "", b.file ?? "") ||
    (a.line ?? 0) - (b.line ?? 0)
  );
  if (sorted.length <= LIMITS.problems) return sorted;
  const message = "There are more problems than can be listed; fix these and check again.";
  return [...sorted.slice(0, LIMITS.problems - 1), { severity: "info", message }];
}
