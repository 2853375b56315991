import type { Origins, Problem } from "./types.ts";

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some(({ severity }) => severity === "error");
}

/** Gives each problem its file and line, and drops repeats. A line without a file is one of the allocation file. */
export function locate(problems: readonly Problem[], origins: Origins | undefined): Problem[] {
  const distinct = new Map(problems.map((problem) => [`${problem.file}:${problem.line}:${problem.message}`, problem]));
  return [...distinct.values()].map((problem) => {
    if (!origins || problem.file !== undefined) return problem;
    if (problem.line !== undefined) return { ...problem, file: origins.fairFile };
    return { ...problem, ...origins.properties.get(problem.property ?? "") };
  });
}
