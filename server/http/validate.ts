import type { Schema } from "../../protocol/schemas/parts.ts";
import { Failure } from "./failure.ts";

const PROBLEMS_SHOWN = 5;
const PROBLEM_LENGTH = 300;

/** The value as its type, or a refusal that names the fields at fault. */
export function parse<T>(schema: Schema<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, PROBLEMS_SHOWN).map(({ path, message }) =>
    (path.length > 0 ? `${path.join(".").slice(0, 100)}: ${message}` : message).slice(0, PROBLEM_LENGTH)
  );
  throw new Failure("invalid-request", `Cannot use the request: ${problems.join("; ")}`);
}
