import { LIMITS } from "../../protocol/limits.ts";
import { Failure } from "./failure.ts";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [...'"\\,[]{}'].map((character) =>
  character.charCodeAt(0)
);

export function parseJson(text: string): unknown {
  if (text.trim() === "") return {};
  checkShape(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Failure("invalid-request", `Cannot read the body as JSON: ${(error as Error).message}`);
  }
}

/** A few megabytes of brackets would parse into a hundred times as much memory, so they are counted first. */
function checkShape(text: string): void {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) if (text.charCodeAt(at) === BACKSLASH) at++;
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA) values++;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      values++;
      if (++depth > LIMITS.jsonDepth) {
        throw new Failure("invalid-request", `Cannot read the body: it nests deeper than ${LIMITS.jsonDepth} levels`);
      }
    }
  }
  if (values > LIMITS.jsonValues) {
    throw new Failure("too-large", `Cannot read the body: it holds more than ${LIMITS.jsonValues} values`);
  }
}
