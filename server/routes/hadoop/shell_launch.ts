/** Hadoop's container launch context as a launch: a line for bash, with Hadoop's placeholders. */
import type { Launch } from "../../../engine/mod.ts";
import { quoted } from "../../http/failure.ts";
import { badRequest } from "./input.ts";

const PLACEHOLDER = /(<LOG_DIR>|<CPS>|\{\{[A-Za-z_]\w*\}\})/;
/** The usual `1><LOG_DIR>/stdout` and `2><LOG_DIR>/Master.stderr`. */
const TO_LOG_FILE = /(?<![&>])>>? ?<LOG_DIR>\/[\w.-]{0,200}std(out|err)(?![^\s;&|)])/g;

function expand(placeholder: string): string {
  if (placeholder === "<CPS>") return ":";
  return `\${${placeholder === "<LOG_DIR>" ? "HEDDLE_WORK_DIR" : placeholder.slice(2, -2)}}`;
}

/** Splitting at the placeholders leaves them at the odd places. */
function substitute(text: string, plain: (part: string) => string): string {
  return text.split(PLACEHOLDER).map((part, at) => at % 2 === 1 ? expand(part) : plain(part)).join("");
}

export function shellLaunch(commands: readonly string[], environment: readonly (readonly [string, string])[]): Launch {
  const line = commands.join(" ");
  if (line.trim() === "") throw badRequest("Cannot submit the application: am-container-spec has no command");
  const unnamable = environment.find(([name]) => !/^[A-Za-z_]\w*$/.test(name));
  if (unnamable) throw badRequest(`Cannot set ${quoted(unnamable[0])}: it is not a name for a variable`);
  const exports = environment.filter(([, value]) => PLACEHOLDER.test(value)).map(([name, value]) =>
    `export ${name}="${substitute(value, (part) => part.replace(/["$`\\]/g, "\\$&"))}"`
  );
  // What is sent to Hadoop's log files goes to the container's own streams, which are what the pool keeps.
  const logged = line.replace(TO_LOG_FILE, (_, stream) => stream === "out" ? ">&1" : ">&2");
  const script = ["export CONTAINER_ID=$HEDDLE_CONTAINER_ID", ...exports, substitute(logged, (part) => part)];
  return {
    command: ["bash", "-c", script.join("\n")],
    env: Object.fromEntries(environment.filter(([, value]) => !PLACEHOLDER.test(value))),
  };
}
